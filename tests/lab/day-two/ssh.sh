#!/bin/bash
# The real ssh with the lab's configuration. If the lab has a file interrupt-NODE, the script on standard input is first
# run once for each of its lines, "STEP COMMAND COUNT", and killed when that step is about to run that command for that
# time. A script that never gets there fails this.
set -euo pipefail
ssh=("$LAB_SSH" -F "$LAB_FOLDER/hub/ssh_config")
marker=$LAB_FOLDER/interrupt-${1#root@}
[ -e "$marker" ] || exec "${ssh[@]}" "$@"

"${ssh[@]}" "$1" 'cat >/root/interrupted.sh'
"${ssh[@]}" "$1" 'cat >/root/strike.sh' <<'STRIKE'
unset BASH_ENV
set -T
trap 'if [[ "${step:-} $BASH_COMMAND " == "$STRIKE_AT "* ]] && ((--STRIKE_COUNT == 0)); then
    echo "$step" >/root/struck
    kill -KILL 0
fi' DEBUG
STRIKE
while read -r step command count; do
    "${ssh[@]}" "$1" bash -s "$step" "$command" "$count" <<'KILL'
: >/root/struck
BASH_ENV=/root/strike.sh STRIKE_AT="$1 $2" STRIKE_COUNT=$3 setsid bash /root/interrupted.sh >/root/interrupted.log 2>&1 </dev/null
if [[ $? != 137 || $(</root/struck) != "$1" ]]; then
    cat /root/interrupted.log
    echo "The script was not killed at: $*"
    exit 1
fi
KILL
done <"$marker"
rm "$marker"
exec "${ssh[@]}" "$1" bash /root/interrupted.sh
