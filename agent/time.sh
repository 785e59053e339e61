# shellcheck shell=bash
# host.ntpServers

set_time_servers() {
    local file unit=systemd-timesyncd
    changed_files | sed -n /timesyncd/p | install_from files
    for file in /etc/chrony/chrony.conf /etc/chrony.conf; do
        if [ -f $file ]; then
            put_block $file "$CHRONY"
            unit=chronyd
        fi
    done
    if is_stale time <(echo "$CHRONY"); then
        systemctl restart $unit || die "host.ntpServers needs chrony or systemd-timesyncd."
        mark_fresh time
    fi
    await "time sync" clock_is_synced
}

clock_is_synced() {
    [ "$(timedatectl show -pNTPSynchronized --value)" = yes ]
}
