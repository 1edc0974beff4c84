# Assembles one variant, for the option values in chosen[]: follows includes and conditions.
#
# It sets flag[directive], and for each of the out_count lines out_code, out_mask, out_file, out_line
# and out_depth, which is how many Lua blocks are open where the line begins.

# Evaluates names joined by `and` and `or`, each with an optional `not`.
function holds(file, n,    words, count, i, any, all, negated, expects_name) {
    count = split(operand[file, n], words, " ")
    all = expects_name = 1
    for (i = 1; i <= count; i++) {
        if (expects_name && words[i] == "not") {
            negated = !negated
        } else if (expects_name) {
            if (!(words[i] in condition_option))
                fail(file, n, words[i] " is neither an option nor a value of one")
            if ((chosen[condition_option[words[i]]] == condition_value[words[i]]) == (negated + 0))
                all = 0
            negated = expects_name = 0
        } else if (words[i] == "or") {
            any = any || all
            all = expects_name = 1
        } else if (words[i] == "and") {
            expects_name = 1
        } else {
            break
        }
    }
    if (i <= count || expects_name)
        fail(file, n, "a condition is names joined by and, or and not")
    return any || all
}

function check_exports(file, n, statement,    names, count, i) {
    count = split(local_names(statement), names, /[ ,]+/)
    for (i = 1; i <= count; i++)
        if (!((file, names[i]) in defines))
            fail(file, n, names[i] " would leak: list it under --#defines, or put it in a do block")
}

# base is the depth at which the file was included.
function add_line(file, n, base,    words, starts, count, i, at) {
    out_code[++out_count] = code[file, n]
    out_mask[out_count] = masked[file, n]
    out_file[out_count] = file
    out_line[out_count] = n
    out_depth[out_count] = depth
    count = find_words(masked[file, n], words, starts)
    for (i = 1; i <= count; i++) {
        if (words[i] ~ /^(function|if|do|repeat)$/) {
            block[++depth] = words[i]
        } else if (words[i] ~ /^(end|until)$/) {
            depth--
        } else if (words[i] == "local" && file != script && depth == base) {
            check_exports(file, n, substr(masked[file, n], starts[i]))
        } else if (words[i] == "return" && file != script) {
            for (at = depth; at > base && block[at] != "function"; at--)
                continue
            if (at == base)
                fail(file, n, "a fragment must not return from its includer")
        }
    }
}

function expand_file(file,    n, word, level, active, taken, last, base, met) {
    base = depth
    active[level = 0] = 1
    for (n = 1; n <= line_count[file]; n++) {
        word = directive[file, n]
        if (word ~ /^(if|elseif|else|end)$/) {
            if (word == "if")
                taken[++level] = 0
            if (level == 0)
                fail(file, n, "--#" word " has no --#if")
            if (word ~ /^else/ && last[level] == "else")
                fail(file, n, "--#" word " follows --#else")
            last[level] = word
            met = word ~ /if$/ ? holds(file, n) : 1
            active[level] = active[level - 1] && !taken[level] && met
            taken[level] = taken[level] || met
            level -= word == "end"
        } else if (!active[level]) {
            continue
        } else if (word == "inline" || word == "include" && !included[operand[file, n]]++) {
            expand_file(operand[file, n])
        } else if (word == "skip") {
            flag[word] = holds(file, n) || flag[word]
        } else if (word ~ FLAG_DIRECTIVES) {
            flag[word] = 1
        } else if (code[file, n] != "") {
            add_line(file, n, base)
        }
    }
    if (level != 0)
        fail(file, n - 1, "an --#if has no --#end")
    if (depth != base && !flag["skip"])
        fail(file, n - 1, "a Lua block is opened or closed in another file")
}

function expand_variant() {
    split("", flag)
    split("", included)
    out_count = depth = 0
    expand_file(script)
    out_depth[out_count + 1] = 0
}

# --#set NAME VALUE fixes an option, which then makes no variants.
function fix_option(n,    words, value) {
    split(operand[script, n], words, " ")
    for (value = 0; (words[1], value) in option_value; value++)
        if (option_value[words[1], value] == words[2]) {
            chosen[words[1]] = value
            fixed[words[1]] = 1
            return
        }
    fail(script, n, "--#set takes an option and one of its values")
}

function fix_options(    i, n) {
    for (i = 0; i < file_count; i++)
        for (n = 1; n <= line_count[file_name[i]]; n++)
            if (directive[file_name[i], n] == "set" && i > 0)
                fail(file_name[i], n, "only a script may --#set an option")
            else if (directive[file_name[i], n] == "set")
                fix_option(n)
}
