# Makes every variant of the script, and prints them as a C header or writes them as Lua files.

function short_name(file) {
    return index(file, root "/") == 1 ? substr(file, length(root) + 2) : file
}

# Replaces each character that is a key of table. gsub's backslashes differ between awks.
function translate(text, table,    i, c, result) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (c in table ? table[c] : c)
    }
    return result
}

function sha1(text,    command, digest) {
    command = "printf %s '" translate(text, SHELL_ESCAPES) "' | sha1sum"
    command | getline digest
    close(command)
    if (length(digest) < 40)
        fail(script, 1, "sha1sum failed")
    return substr(digest, 1, 40)
}

function indent(i) {
    return 4 * (out_depth[i] - (out_mask[i] ~ /^(end|else|elseif|until)($|[^A-Za-z0-9_])/))
}

function variant_text(    i, text) {
    text = raw[script, 1] "\n"
    for (i = 1; i <= out_count; i++)
        if (out_code[i] != "")
            text = text out_code[i] "\n"
    return text
}

function print_source(symbol,    i, origins) {
    print "static const char " symbol "_source[] ="
    printf "    \"%s\\n\"", raw[script, 1]
    origins = "{0, 1},"
    for (i = 1; i <= out_count; i++)
        if (out_code[i] != "") {
            printf "\n    %" (indent(i) + 1) "s%s\\n\"", "\"", translate(out_code[i], C_ESCAPES)
            origins = origins (i % 10 ? " " : "\n    ") "{" file_number[out_file[i]] ", " out_line[i] "},"
        }
    print ";\nstatic const pat__script_origin " symbol "_origins[] = {\n    " origins "};"
}

function boolean(value) {
    return value ? "true" : "false"
}

# Returns the initialiser of the variant. Variants that come out the same share their source.
function print_variant(label, lone,    text, symbol, reads) {
    text = variant_text()
    if (!(text in symbol_of)) {
        symbol_of[text] = name "_" (++source_count)
        sha_of[text] = sha1(text)
        print "\n/* " short_name(script) label " */"
        print_source(symbol_of[text])
    }
    symbol = symbol_of[text]
    reads = raw[script, 1] ~ /no-writes/
    return "{\n    .source = {" symbol "_source, sizeof " symbol "_source - 1},\n" \
           "    .sha = \"" sha_of[text] "\",\n" \
           "    .effect = {.writes = " boolean(!reads) ", .repeatable = " boolean(reads || flag["repeatable"]) \
           ", .temporary = " boolean(flag["temporary"]) "},\n" \
           "    .batch = " boolean(!chosen["lone"] && (flag["batch"] || flag["fold"])) ", .fold = " boolean(flag["fold"]) \
           (lone == "" ? "" : ", .lone = &" lone) ",\n" \
           "    .files = " name "_files, .origins = " symbol "_origins, .line_count = PAT__COUNT(" symbol "_origins)}"
}

# Each line ends with its origin. luacheck's own comments are kept.
function write_variant(label,    text, path, i, note) {
    text = variant_text()
    if (text in symbol_of)
        return
    symbol_of[text] = 1
    path = short_name(script)
    gsub(/\//, "-", path)
    gsub(/ /, ".", label)
    sub(/\.lua$/, label ".lua", path)
    path = directory "/" path
    print raw[script, 1] > path
    for (i = 1; i <= out_count; i++)
        if (out_code[i] != "") {
            note = match(raw[out_file[i], out_line[i]], /-- luacheck:.*/) ? substr(raw[out_file[i], out_line[i]], RSTART) \
                   : "-- " short_name(out_file[i]) ":" out_line[i]
            printf "%" (indent(i) + 1) "s%s %s\n", "", out_code[i], note > path
        }
    close(path)
}

# Returns the name of the variant for one item, or "" if there is none.
function make_lone_variant(label,    symbol, initialiser) {
    chosen["lone"] = 1
    expand_variant()
    if (!flag["skip"]) {
        shrink_variant()
        check_variant_names(label " lone")
        if (mode == "expand") {
            write_variant(label " lone")
        } else {
            initialiser = print_variant(label " lone", "")
            symbol = name "_lone_" (++lone_count)
            print "static const pat__script " symbol " = " initialiser ";"
        }
    }
    chosen["lone"] = 0
    return symbol
}

function make_variant(subscripts, label,    lone) {
    lone = has_lone ? make_lone_variant(label) : ""
    expand_variant()
    if (flag["skip"])
        return
    shrink_variant()
    check_variant_names(label)
    if (mode == "expand")
        write_variant(label)
    else
        initialisers = initialisers (subscripts == "" ? "" : "\n" subscripts " = ") print_variant(label, lone) \
                       (subscripts == "" ? "" : ",")
}

# Tries each value of the options from the nth on.
function make_variants(n, subscripts, label,    option, value, word) {
    if (n > option_count)
        return make_variant(subscripts, label)
    option = option_name[n]
    if (option in fixed)
        return make_variants(n + 1, subscripts, label)
    for (value = 0; value < value_count[option]; value++) {
        chosen[option] = value
        word = option_value[option, value]
        make_variants(n + 1, subscripts "[" value "]", label (word == "false" ? "" : " " (word == "true" ? option : word)))
    }
}

function print_header(    i, dimensions) {
    print "/* Generated from " script ". */\n#include \"core/script.h\"\n"
    print "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
    print "static const char *const " name "_files[] = {"
    for (i = 0; i < file_count; i++)
        print "    \"" short_name(file_name[i]) "\","
    print "};"
    make_variants(1, "", "")
    for (i = 1; i <= option_count; i++)
        if (!(option_name[i] in fixed))
            dimensions = dimensions "[" value_count[option_name[i]] " /* " option_name[i] " */]"
    print "\nstatic const pat__script " name dimensions " = " (dimensions == "" ? initialisers : "{" initialisers "\n}") ";"
    print "\n#pragma GCC diagnostic pop"
}

BEGIN {
    SHELL_ESCAPES["'"] = "'\\''"
    C_ESCAPES["\\"] = "\\\\"
    C_ESCAPES["\""] = "\\\""
    C_ESCAPES["?"] = "\\?" # Two in a row could begin a trigraph.
    name = script
    sub(/.*\//, "", name)
    sub(/\.lua$/, "_lua", name)
    fix_options()
    if (mode == "expand")
        make_variants(1, "", "")
    else
        print_header()
}
