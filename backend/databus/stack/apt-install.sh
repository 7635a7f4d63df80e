#!/bin/sh
# Installs Debian packages, and leaves the system services that they add neither running nor enabled, since the
# system's Mosquitto would hold our port. A service that was there before is left as it is.
# It is a shell script because `make` also installs Python with it.
set -eu

if [ "$(id -u)" != 0 ]; then
    if command -v sudo >/dev/null; then
        echo "Using sudo to install $*"
        sudo sh "$0" "$@" && exit
    fi
    script=$(realpath "$0" | sed "s/'/'\\\\''/g")
    printf "Databús needs %s. Run this as root, then try again:\n\n    sh '%s' %s\n\n" "$*" "$script" "$*" >&2
    exit 1
fi

export DEBIAN_FRONTEND=noninteractive PATH="$PATH:/usr/sbin:/sbin"
policy=/usr/sbin/policy-rc.d
owners_policy=$policy.before-databus
MARK="Databús keeps this here only while it installs packages."

has_service() {
    for folder in /etc /lib /usr/lib; do
        [ -e "$folder/systemd/system/$1.service" ] && return
    done
    return 1
}

switch_off() {
    if [ -d /run/systemd/system ]; then
        for unit in "$1.socket" "$1.service"; do
            if systemctl cat "$unit" >/dev/null 2>&1; then systemctl disable --quiet --now "$unit"; fi
        done
    else
        rm -f /etc/systemd/system/*.wants/"$1".service /etc/systemd/system/*.wants/"$1".socket
        if [ -x "/etc/init.d/$1" ]; then update-rc.d "$1" disable; fi
    fi
}

restore_policy() {
    if grep -qsF "$MARK" "$policy"; then rm "$policy"; fi
    if [ -e "$owners_policy" ]; then mv "$owners_policy" "$policy"; fi
}

finish() {
    restore_policy
    for service in $new_services; do
        if has_service "$service"; then
            switch_off "$service" || echo "The system's $service could not be switched off." >&2
        fi
    done
}

new_services=
for service in mosquitto redis-server rabbitmq-server epmd postgresql; do
    has_service "$service" || new_services="$new_services $service"
done
restore_policy # in case an earlier run was killed
trap finish EXIT
trap 'exit 1' HUP INT TERM

# Packages ask this program before they start a service, and 101 forbids it.
if [ -e "$policy" ]; then mv "$policy" "$owners_policy"; fi
cat >"$policy" <<POLICY
#!/bin/sh
# $MARK
for word; do
    case "$new_services " in *" \${word%.*} "*) exit 101 ;; esac
done
if [ -x $owners_policy ]; then exec $owners_policy "\$@"; fi
POLICY
chmod 755 "$policy"

echo "Installing $* with apt-get"
apt-get update -qq || true # one unreachable source need not stop the others
apt-get install -qq --no-install-recommends --no-upgrade -o DPkg::Lock::Timeout=300 "$@" </dev/null >/dev/null
