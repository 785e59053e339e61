#!/bin/bash
# The real ssh with the lab's configuration. If the lab has a file interrupt-NODE that names steps, the script on
# standard input is first run once for each of them, and killed in that step.
set -euo pipefail
ssh=("$LAB_SSH" -F "$LAB_FOLDER/hub/ssh_config")
marker=$LAB_FOLDER/interrupt-${1#root@}
[ -e "$marker" ] || exec "${ssh[@]}" "$@"

"${ssh[@]}" "$1" 'cat >/root/interrupted.sh'
for step in $(<"$marker"); do
    "${ssh[@]}" "$1" bash -es "$step" <<'KILL'
: >/root/interrupted.log
setsid bash /root/interrupted.sh >/root/interrupted.log 2>&1 </dev/null &
until grep -q " $1\$" /root/interrupted.log; do
    kill -0 $! || { cat /root/interrupted.log && exit 1; }
    sleep .01
done
sleep .1
kill -KILL -- -$!
! grep ' finished$' /root/interrupted.log
KILL
done
rm "$marker"
exec "${ssh[@]}" "$1" bash /root/interrupted.sh
