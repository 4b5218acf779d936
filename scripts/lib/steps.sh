# shellcheck shell=bash
# Runs named steps to the end, whatever fails, and sums them up. Works in the bash 3.2 of macOS.

# The exit status of a step that lacks something, as in Automake.
readonly SKIPPED=77
passed=0 failed=0 skipped=0 summary=

skip() {
  echo "skipped: $*" >&2
  exit "$SKIPPED"
}

# step NAME COMMAND...: runs COMMAND in a subshell that stops at its first error.
step() {
  local start=$SECONDS status result
  printf '\n== %s\n' "$1"
  # In a condition, such as the left of ||, the subshell would ignore -e.
  set +e
  (
    set -e
    "${@:2}"
  )
  status=$?
  set -e
  case $status in
    0) result=passed passed=$((passed + 1)) ;;
    "$SKIPPED") result=SKIPPED skipped=$((skipped + 1)) ;;
    *) result=FAILED failed=$((failed + 1)) ;;
  esac
  summary+=$(printf '\n%-8s %4d s  %s' "$result" $((SECONDS - start)) "$1")
}

# sum_up NOUN: prints each step's result. Returns 1 if any failed, or else $SKIPPED if any was skipped.
sum_up() {
  printf '%s\n%s: %d passed, %d failed, %d skipped\n' "$summary" "$1" "$passed" "$failed" "$skipped"
  ((failed == 0)) || return 1
  ((skipped == 0)) || return "$SKIPPED"
}
