-- Scripts are checked with their includes in place: see `make lint-lua`.
std = "lua51"
read_globals = {"redis", "KEYS", "ARGV", "bit", "cjson", "cmsgpack", "struct"}
not_globals = {"debug", "dofile", "io", "loadfile", "module", "os", "package", "print", "require"}
max_line_length = 120
