# Takes out of a variant what would cost the server time on each call: it defines every function and
# local anew. A line that is dropped gets an empty out_code.

# Splits `local a, b = x, y` into names and values. Returns how many, or 0 if line i is anything else
# or its statement goes on.
function split_assignment(i, names, values, masks,    count, at, from, found, nesting, c) {
    at = index(out_mask[i], "=")
    if (out_depth[i] != 0 || out_mask[i] !~ /^local [A-Za-z0-9_, ]+=/ || out_mask[i + 1] ~ /^([-+*\/%^.<>=~:,[]|(and|or)( |$))/)
        return 0
    count = split(local_names(out_mask[i]), names, /[ ,]+/)
    for (from = ++at; at <= length(out_mask[i]) + 1; at++) {
        c = substr(out_mask[i] ",", at, 1)
        nesting += (c == "(" || c == "{") - (c == ")" || c == "}")
        if (c == "," && nesting == 0) {
            values[++found] = trim(substr(out_code[i], from, at - from))
            masks[found] = trim(substr(out_mask[i], from, at - from))
            from = at + 1
        }
    }
    return found == count && masks[count] !~ /(^|[-+*\/%^.<>=#]|(^|[^A-Za-z0-9_])(and|or|not))$/ ? count : 0
}

function splice(text, from, after, replacement) {
    return substr(text, 1, from - 1) replacement substr(text, after)
}

function substitute(i, constant, constant_mask,    words, starts, w, after, opening, closing, own) {
    note_declarations(own, "line", out_mask[i])
    for (w = find_words(out_mask[i], words, starts); w > 0; w--) {
        if (!(words[w] in constant))
            continue
        if (("line", words[w]) in own || is_assigned(out_mask[i], words[w], starts[w]))
            fail(out_file[i], out_line[i], words[w] " is a constant, so it cannot be set or declared again")
        after = starts[w] + length(words[w])
        opening = substr(out_mask[i], after, 1) ~ /[.:]/ ? "(" : ""
        closing = opening == "" ? "" : ")"
        out_code[i] = splice(out_code[i], starts[w], after, opening constant[words[w]] closing)
        out_mask[i] = splice(out_mask[i], starts[w], after, opening constant_mask[words[w]] closing)
    }
}

# A top-level local in capitals whose value is made of literals is replaced by that value.
function inline_constants(    i, j, count, names, values, masks, constant, constant_mask, words, starts, bare) {
    for (i = 1; i <= out_count; i++) {
        substitute(i, constant, constant_mask)
        count = split_assignment(i, names, values, masks)
        for (j = 1; j <= count; j++)
            if (names[j] !~ /^[A-Z][A-Z0-9_]*$/ || masks[j] ~ /[{]|\.\./ || find_words(masks[j], words, starts))
                count = 0
        for (j = 1; j <= count; j++) {
            bare = masks[j] ~ /^([0-9]+|' *')$/
            constant[names[j]] = bare ? values[j] : "(" values[j] ")"
            constant_mask[names[j]] = bare ? masks[j] : "(" masks[j] ")"
            out_code[i] = out_mask[i] = ""
        }
    }
}

function count_uses(first, last, uses,    i, w, words, starts) {
    split("", uses)
    for (i = first; i <= last; i++)
        for (w = find_words(out_mask[i], words, starts); w > 0; w--)
            uses[words[w]]++
}

function drop_function(first, uses,    last, name, own_uses) {
    for (last = first; out_depth[last + 1] > 0; last++)
        continue
    name = local_names(out_mask[first])
    count_uses(first, last, own_uses)
    if (uses[name] > own_uses[name])
        return 0
    for (; first <= last; first++)
        out_code[first] = out_mask[first] = ""
    return 1
}

# Only values that call nothing are dropped.
function drop_locals(i, uses,    count, j, names, values, masks, kept, left, right, right_mask, comma) {
    count = split_assignment(i, names, values, masks)
    for (j = 1; j <= count; j++) {
        if (uses[names[j]] == 1 && masks[j] !~ /[(]|[A-Za-z] *['"{]/)
            continue
        comma = kept++ ? ", " : ""
        left = left comma names[j]
        right = right comma values[j]
        right_mask = right_mask comma masks[j]
    }
    if (kept + 0 == count)
        return 0
    out_code[i] = kept ? "local " left " = " right : ""
    out_mask[i] = kept ? "local " left " = " right_mask : ""
    return 1
}

function shrink_variant(    i, dropped, uses) {
    out_mask[out_count + 1] = ""
    inline_constants()
    do {
        dropped = 0
        count_uses(1, out_count, uses)
        for (i = 1; i <= out_count; i++)
            if (out_depth[i] == 0 && out_mask[i] ~ /^local /)
                dropped += out_mask[i] ~ /^local function / ? drop_function(i, uses) : drop_locals(i, uses)
    } while (dropped)
}
