#!/bin/sh
# Reads "+GROUP" and "-GROUP" lines from the server. When the server is gone, ends the groups that are left and every
# process whose environment has an entry that starts with $1, and then removes the folder $2.
trap '' HUP INT TERM
label=$1
groups=' '
while read -r line; do
    group=${line#?}
    case $line in
    +*) groups="$groups$group " ;;
    *) case $groups in *" $group "*) groups="${groups%% "$group" *} ${groups#* "$group" }" ;; esac ;;
    esac
done

signal() {
    found=1
    for group in $groups; do
        kill -s "$1" -- "-$group" && found=0
    done
    # shellcheck disable=SC2013 # These paths hold no spaces.
    for file in $(grep -lsz "^$label" /proc/[0-9]*/environ); do
        file=${file#/proc/}
        kill -s "$1" "${file%/*}" && found=0
    done
    return $found
}

if signal TERM; then
    sleep 1
    signal KILL
fi
rm -rf "$2" || { chmod -R u+rwx "$2" && rm -rf "$2"; }
