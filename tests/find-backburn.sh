# To be sourced. Exports BACKBURN_BIN as an absolute path: the caller's, or else the debug build.
BACKBURN_BIN=${BACKBURN_BIN:-$(dirname "${BASH_SOURCE[0]}")/../target/debug/backburn}
if [[ ! -x $BACKBURN_BIN ]]; then
    echo "$BACKBURN_BIN is missing: run cargo build, or set BACKBURN_BIN" >&2
    exit 2
fi
BACKBURN_BIN=$(realpath "$BACKBURN_BIN")
export BACKBURN_BIN
