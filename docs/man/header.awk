# Turns a public header into a man page: awk -v version=V -f roff.awk -f header.awk HEADER
# Its first comment is "topic - summary", and each later one describes the declarations below it.
# With -v list=1 it prints the functions and types that should lead to this page instead.

function heading_of(code,    text) {
    if (match(code, /\} *pat_[a-z0-9_]+;/) || match(code, /pat_[a-z0-9_]+ *\(/) ||
        match(code, /PAT_[A-Z0-9_]+ /) || match(code, /pat_[a-z0-9_]+;/)) {
        text = substr(code, RSTART, RLENGTH)
        gsub(/[^A-Za-z0-9_]/, "", text)
    }
    return text
}

# Indented lines of a comment keep their layout.
function prose(text,    lines, count, i, literal) {
    count = split(text, lines, "\n")
    for (i = 1; i < count; i++) {
        if (literal != (lines[i] ~ /^  /))
            print (literal = !literal) ? ".nf" : ".fi"
        print lines[i] == "" ? ".PP" : escape(lines[i])
    }
    if (literal)
        print ".fi"
}

function introduce(    summary) {
    summary = comment
    sub(/\n\n.*/, "\n", summary)
    comment = substr(comment, length(summary) + 2)
    gsub(/\n/, " ", summary)
    sub(/^[a-z]+ - /, "", summary)
    sub(/\. $/, "", summary)
    title(page, 3, summary)
    print ".SH SYNOPSIS\n.nf\n#include <" path ">\n.fi\n.PP"
    print "Link with \\fBpkg\\-config \\-\\-cflags \\-\\-libs patterns\\fR.\n.SH DESCRIPTION"
    prose(comment)
}

# A declaration starts in the first column, and its name comes before a parenthesis or a semicolon.
function list_names(code,    lines, count, i) {
    count = split(code, lines, "\n")
    for (i = 1; i <= count; i++)
        if (lines[i] ~ /^[a-z}]/ && match(lines[i], /pat_[a-z0-9_]+[(;]/))
            print substr(lines[i], RSTART, RLENGTH - 1)
}

function finish_item(    name) {
    name = heading_of(code)
    if (list)
        list_names(code)
    if (!list && name != "") {
        print ".SS " name "\n.nf"
        printf "%s", escape(code)
        print ".fi"
        if (comment != "")
            print ".PP"
        prose(comment)
    }
    comment = code = ""
}

FNR == 1 {
    path = FILENAME
    sub(/.*include\//, "", path)
    page = path
    sub(/\.h$/, "", page)
    sub(/\//, "-", page)
}

in_comment || /^\/\*/ {
    line = $0
    in_comment = !sub(/ ?\*\/$/, "", line)
    sub(/^(\/\*| \*) ?/, "", line)
    if (code != "")
        finish_item()
    if (line != "" || in_comment)
        comment = comment line "\n"
    if (!in_comment && !introduced++) {
        if (!list)
            introduce()
        comment = ""
    }
    next
}

/^#include "/ {
    other = $2
    gsub(/"|patterns\/|\.h/, "", other)
    related = related ",\n\\fBpatterns\\-" other "\\fR(3)"
}

/^PAT_BEGIN_DECLS/ { declaring = 1; next }
/^PAT_END_DECLS/ { declaring = 0 }
!declaring { comment = ""; next }
/^#(if|else|endif)/ { next }
/^$/ && code !~ /\{[^}]*$/ { finish_item(); next }
{ sub(/^PAT_MUST_USE /, ""); code = code $0 "\n" }

END {
    if (code != "")
        finish_item()
    if (!list)
        print ".SH SEE ALSO\n\\fB" (page == "patterns" ? "patterns\\-cli\\fR(1)" : "patterns\\fR(3)") related
}
