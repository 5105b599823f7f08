# shellcheck shell=sh
# The file $1 has a line of code, and then paths. `break` adds that line to the end of those files,
# and `break_few` only to those that have a main function and to the three largest. `mend` takes it
# off again, and prints the tracked files that still differ from the commit.
set -eu
line=$(head -n 1 "$1")

case $2 in
break)
    tail -n +2 "$1" >"$1.chosen"
    ;;
break_few)
    {
        tail -n +2 "$1" | xargs -d '\n' grep -lE '\bmain *\(' | head -n 10
        tail -n +2 "$1" | xargs -d '\n' ls -S | head -n 3
    } 2>/dev/null | sort -u >"$1.chosen"
    ;;
mend)
    xargs -r -d '\n' truncate --no-create --size=-$((${#line} + 2)) <"$1.broken"
    # Package managers rewrite their lock files.
    exec git -c core.fileMode=false diff --name-only --ignore-submodules HEAD -- . \
        ':!*.lock' ':!*-lock.*' ':!*.sum'
    ;;
esac

while IFS= read -r path; do
    if [ -f "$path" ] && [ ! -L "$path" ]; then
        printf '\n%s\n' "$line" >>"$path"
        printf '%s\n' "$path"
    fi
done <"$1.chosen" >"$1.broken"
