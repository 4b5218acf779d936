# shellcheck shell=sh
# Calendar helpers. Load them with `. ./dates.sh`.

# Succeeds if the year $1 has a 29th of February.
is_leap_year() {
  [ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ]
}

# Prints the number of days in month $2 (1 to 12) of the year $1.
days_in_month() {
  case $2 in
    2) if is_leap_year "$1"; then echo 29; else echo 28; fi ;;
    4 | 6 | 9) echo 30 ;;
    *) echo 31 ;;
  esac
}
