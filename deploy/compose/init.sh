#!/bin/sh
# Writes random keys and passwords to the .env beside this script, unless there is one.
set -eu
env=$(dirname "$0")/.env

if [ -e "$env" ]; then
	echo "$env is there already, and stays as it is"
	exit
fi

random() { head -c 32 /dev/urandom | base64; }
word() { random | tr -d '+/='; }

umask 077
cat >"$env" <<EOF
GATEWAY_ADMIN_KEY=$(word)$(word)
GATEWAY_SECRET_KEY=$(random)
POSTGRES_PASSWORD=$(word)
GRAFANA_PASSWORD=$(word)
EOF
echo "wrote $env; keep a copy, since stored secrets cannot be read without it"
