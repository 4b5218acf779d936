#!/bin/sh
# shellcheck source=/dev/null
. ./dates.sh

failed=0

# check YEAR MONTH DAYS
check() {
  days=$(days_in_month "$1" "$2")
  if [ "$days" = "$3" ]; then
    echo "ok    $1-$2 has $3 days"
  else
    echo "FAIL  $1-$2 has $3 days, not $days"
    failed=$((failed + 1))
  fi
}

check 2024 2 29
check 1900 2 28
check 2000 2 29
check 2025 11 30

echo "$failed failed"
[ "$failed" -eq 0 ]
