# Reads a script and the fragments that it includes, and checks their directives.
#
# For line n of a file it sets:
#   code[file, n]       the line without its comment and indentation
#   masked[file, n]     the same with the contents of strings blanked, for searching
#   directive[file, n]  the word after --#, and operand[file, n] the rest

function fail(file, n, message) {
    print file ":" n ": " message | "cat 1>&2"
    exit 1
}

function trim(text) {
    sub(/^[ \t]+/, "", text)
    sub(/[ \t\r]+$/, "", text)
    return text
}

# Sets set[key, word] for each word of a list that is separated by spaces or commas.
function add_words(set, key, list,    words, count, i) {
    count = split(trim(list), words, /[ ,]+/)
    for (i = 1; i <= count; i++)
        set[key, words[i]] = 1
}

function read_code(file, n, text,    i, c, quote, mask) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        if (quote == "" && substr(text, i, 4) ~ /^(--)?\[(\[|=)/)
            fail(file, n, "long strings and block comments are not supported")
        if (quote == "" && substr(text, i, 3) == "--#")
            fail(file, n, "a directive needs a line of its own")
        if (quote == "" && substr(text, i, 2) == "--")
            break
        if (quote != "" && c == "\\") {
            c = "  "
            i++
        } else if (c == quote) {
            quote = ""
        } else if (quote != "") {
            c = " "
        } else if (c == "'" || c == "\"") {
            quote = c
        }
        mask = mask c
    }
    if (quote != "")
        fail(file, n, "a string is not closed on its line")
    code[file, n] = trim(substr(text, 1, i - 1))
    masked[file, n] = trim(mask)
}

function declare_condition(file, n, word, option, value) {
    if (word in condition_option)
        fail(file, n, word " is already an option or a value of one")
    condition_option[word] = option
    condition_value[word] = value
}

# An option has the values false and true, unless it lists its own. Each of those is a condition.
function declare_option(file, n, text,    words, count, i) {
    count = split(text, words, " ")
    if (words[1] in value_count)
        fail(file, n, "the option " words[1] " is declared twice")
    option_name[++option_count] = words[1]
    value_count[words[1]] = count > 1 ? count - 1 : 2
    if (count == 1) {
        option_value[words[1], 0] = "false"
        option_value[words[1], 1] = "true"
        declare_condition(file, n, words[1], words[1], 1)
    }
    for (i = 2; i <= count; i++) {
        option_value[words[1], i - 2] = words[i]
        declare_condition(file, n, words[i], words[1], i - 2)
    }
}

function read_directive(file, n, text,    word, rest) {
    word = rest = substr(text, 4)
    sub(/[ \t].*/, "", word)
    rest = trim(substr(rest, length(word) + 1))
    if (word !~ /^(include|inline|defines|needs|option|set|skip|if|elseif)$/ && word !~ FLAG_DIRECTIVES)
        fail(file, n, "unknown directive --#" word)
    if ((word ~ FLAG_DIRECTIVES) != (rest == ""))
        fail(file, n, "--#" word (rest == "" ? " needs an operand" : " takes no operand"))
    directive[file, n] = word
    operand[file, n] = rest
    if (word == "include" || word == "inline") {
        operand[file, n] = root "/" rest
        includes[file, root "/" rest] = 1
        if (rest !~ /(^|\/)includes\//)
            fail(file, n, "a fragment belongs in an includes/ folder")
        if (!read_file(root "/" rest))
            fail(file, n, "cannot read " rest)
    } else if (word == "defines") {
        add_words(defines, file, rest)
    } else if (word == "needs") {
        add_words(needs, file, rest)
    } else if (word == "lone") {
        has_lone = n
    } else if (word == "batch" || word == "fold") {
        has_batch = 1
    } else if (word == "option") {
        declare_option(file, n, rest)
    }
}

# Returns whether the file could be read.
function read_file(file,    text, n, status) {
    if (file in line_count)
        return 1
    line_count[file] = 0
    file_number[file] = file_count + 0
    file_name[file_count++] = file
    while ((status = (getline text < file)) > 0) {
        line_count[file] = ++n
        raw[file, n] = text
        text = trim(text)
        if (text ~ /^--#/)
            read_directive(file, n, text)
        else if (text ~ /^--+ *#[a-z]/ || text ~ /^-?#[a-z]+( +[a-z_\/]+\.lua)?$/ && text ~ /^-|\.lua$/)
            fail(file, n, "a directive begins with --# and no space")
        else if (n > 1 || text !~ /^#!/)
            read_code(file, n, text)
    }
    close(file)
    return status == 0
}

BEGIN {
    FLAG_DIRECTIVES = "^(batch|fold|lone|repeatable|temporary|else|end)$"
    # lone is a condition in every script, and true only in the variant that --#lone asks for.
    declare_condition(script, 1, "lone", "lone", 1)
    chosen["lone"] = 0
    if (!read_file(script))
        fail(script, 1, "cannot read it")
    if (has_lone && !has_batch)
        fail(script, has_lone, "--#lone needs --#batch or --#fold")
    if (raw[script, 1] !~ /^#!lua( flags=(no-writes|allow-oom)(,(no-writes|allow-oom))?)?$/)
        fail(script, 1, "a script begins with #!lua, and may have the flags no-writes and allow-oom")
}
