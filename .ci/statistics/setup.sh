# For checks that point a Python tool at a running server. Source it from the checkout's root.

venv=$PWD/target/venv
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server"; wait "$server"; } || true; rm -rf "$work"' EXIT
export no_proxy=127.0.0.1

install() {
    [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# Starts `turnaround serve` with these arguments, default settings and a new database. Sets $url.
serve() {
    touch "$work/settings.toml" "$work/log"
    env -u DATABASE_URL "$TURNAROUND" serve "$@" --listen 127.0.0.1:0 \
        --data-dir "$work/data" --config "$work/settings.toml" >"$work/log" 2>&1 &
    server=$!
    until url=$(grep -o -m1 '^Serving on http://[0-9.:]*' "$work/log"); do
        kill -0 "$server" 2>/dev/null || { cat "$work/log"; return 1; }
        sleep 0.2
    done
    url=${url#Serving on }
}
