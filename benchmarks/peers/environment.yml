channels: [conda-forge, nodefaults]
dependencies: [python=3.12.15, libsqlite=3.54.1, strace=7.2, uv=0.12.21]
