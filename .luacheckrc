-- Each variant of a script is checked with its fragments in place: see `make lint-lua`.
std = "lua51"
read_globals = {"redis", "KEYS", "ARGV", "bit", "cjson", "cmsgpack", "struct"}
not_globals = {"debug", "dofile", "io", "loadfile", "module", "os", "package", "print", "require"}
