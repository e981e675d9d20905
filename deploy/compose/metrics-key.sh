#!/bin/sh
# Keeps a working key with the metrics role in a file. Usage: metrics-key.sh URL FILE
set -eu
url=$1 file=$2

# The key goes by standard input, because anyone can read a command line.
request() {
	key=$1
	shift
	printf 'Authorization: Bearer %s\n' "$key" | curl --fail --silent --show-error --header @- "$@"
}

if [ -s "$file" ] && request "$(cat "$file")" --output /dev/null "$url/metrics"; then
	exit
fi
answer=$(request "$GATEWAY_ADMIN_KEY" --json '{"caller":"prometheus","role":"metrics"}' "$url/v1/keys")
printf '%s' "$answer" | sed -n 's/.*"key":"\([^"]*\)".*/\1/p' >"$file"
test -s "$file"
