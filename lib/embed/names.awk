# Checks that each file uses only names that it declares, lists under --#needs, or gets from the
# --#defines of a fragment that it includes itself.

# Fills words with the names and keywords of a masked line, and starts with where each begins. Fields
# (a.name, a:name) are left out. Returns how many there are.
function find_words(mask, words, starts,    count, at, before) {
    while (match(substr(mask, at + 1), /[A-Za-z0-9_]+/)) {
        at += RSTART
        before = substr("  " mask, at, 2)
        if (substr(mask, at, 1) !~ /[0-9]/ && (before !~ /[.:]$/ || before == "..")) {
            words[++count] = substr(mask, at, RLENGTH)
            starts[count] = at
        }
        at += RLENGTH - 1
    }
    return count + 0
}

# The names that a line beginning with `local` declares.
function local_names(mask) {
    sub(/^local +(function +)?/, "", mask)
    sub(/ *[=(].*/, "", mask)
    return mask
}

# Sets set[key, name] for each name that a masked line declares.
function note_declarations(set, key, mask) {
    if (mask ~ /^local /)
        add_words(set, key, local_names(mask))
    if (match(mask, /^for [A-Za-z0-9_, ]+ (=|in) /))
        add_words(set, key, substr(mask, 5, RLENGTH - 7))
    while (match(mask, /function[A-Za-z0-9_. ]*\(/)) {
        mask = substr(mask, RSTART + RLENGTH)
        add_words(set, key, substr(mask, 1, index(mask, ")") - 1))
    }
}

function comes_from_include(file, name,    i) {
    for (i = 0; i < file_count; i++)
        if ((file, file_name[i]) in includes && (file_name[i], name) in defines)
            return 1
    return 0
}

function is_known(file, name) {
    return ("lua", name) in builtin || (file, name) in declared || (file, name) in needs ||
           comes_from_include(file, name)
}

function check_list(file, n, used,    names, count, i, name) {
    count = split(operand[file, n], names, /[ ,]+/)
    for (i = 1; i <= count; i++) {
        name = names[i]
        if (directive[file, n] == "needs" && !(name in used))
            fail(file, n, name " is listed under --#needs, but not used")
        if (directive[file, n] == "defines" && !((file, name) in declared) && !comes_from_include(file, name))
            fail(file, n, name " is listed under --#defines, but not defined")
    }
}

# Before an equals sign a name may also be the key of a table. luacheck looks at assignments.
function is_assigned(mask, word, start) {
    return substr(mask, start + length(word)) ~ /^ *=($|[^=])/
}

function check_names(file,    n, i, count, words, starts, used) {
    for (n = 1; n <= line_count[file]; n++)
        note_declarations(declared, file, masked[file, n])
    for (n = 1; n <= line_count[file]; n++) {
        count = find_words(masked[file, n], words, starts)
        for (i = 1; i <= count; i++) {
            used[words[i]] = 1
            if (!is_assigned(masked[file, n], words[i], starts[i]) && !is_known(file, words[i]))
                fail(file, n, words[i] " is not declared here, in an included fragment or by --#needs")
        }
    }
    for (n = 1; n <= line_count[file]; n++)
        if (directive[file, n] ~ /^(defines|needs)$/)
            check_list(file, n, used)
}

# A declaration may be missing from one variant, or come after the fragment that needs it.
function check_variant_names(label,    i, w, words, starts, so_far) {
    for (i = 1; i <= out_count; i++) {
        note_declarations(so_far, label, out_mask[i])
        for (w = find_words(out_mask[i], words, starts); w > 0; w--)
            if (!(("lua", words[w]) in builtin) && !((label, words[w]) in so_far) &&
                !is_assigned(out_mask[i], words[w], starts[w]))
                fail(out_file[i], out_line[i], words[w] " is not declared before this line in " script label)
    }
}

BEGIN {
    add_words(builtin, "lua", "and break do else elseif end false for function if in local nil not or " \
        "repeat return then true until while assert error getmetatable ipairs math next pairs pcall " \
        "rawequal rawget rawset select setmetatable string table tonumber tostring type unpack xpcall " \
        "ARGV KEYS bit cjson cmsgpack redis struct")
    for (checked = 0; checked < file_count; checked++)
        check_names(file_name[checked])
}
