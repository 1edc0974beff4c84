# Turns the page of a command into a man page:
# awk -v version=V -v name=NAME -v summary=TEXT -v synopsis=TEXT -f roff.awk -f markdown.awk PAGE
# It knows headings, paragraphs, lists, code and tables. A table's row becomes a tagged paragraph.

# Code is bold, and a link is only its text.
function inline(text,    parts, count, i, out) {
    while (match(text, /\[[^]]*\]\([^)]*\)/)) {
        out = substr(text, RSTART + 1, RLENGTH - 1)
        sub(/\]\(.*/, "", out)
        text = substr(text, 1, RSTART - 1) out substr(text, RSTART + RLENGTH)
    }
    count = split(escape(text), parts, "`")
    out = parts[1]
    for (i = 2; i <= count; i++)
        out = out (i % 2 ? "\\fR" : "\\fB") parts[i]
    return out
}

# Returns one more than the number of cells, which begin at cells[2].
function split_row(cells) {
    return split($0, cells, / *\| */) - 1
}

# An empty first cell continues the row above. A wide table's headings label its cells.
function row(    cells, last, i, label) {
    last = split_row(cells)
    print cells[2] != "" ? ".TP\n" inline(cells[2]) : ".IP"
    for (i = 3; i <= last; i++) {
        label = last > 3 && headings[i] !~ /^(Meaning|Does|Option)$/ ? headings[i] ": " : ""
        if (cells[i] != "")
            print (i > 3 ? ".br\n" : "") inline(label cells[i])
    }
}

/^```/ {
    print (in_code = !in_code) ? ".PP\n.RS\n.nf" : ".fi\n.RE"
    next
}
in_code { print escape($0); next }

/^# / {
    title(name, 1, summary)
    print ".SH SYNOPSIS\n\\fB" escape(name) "\\fR " escape(synopsis) "\n.SH DESCRIPTION"
    next
}
/^## / { print ".SH " toupper(substr($0, 4)); next }
/^$/ { in_block = 0; next }

/^\|---/ { next }
/^\|/ && in_block { row(); next }
/^\|/ { in_block = split_row(headings); next }

/^- / { print ".IP \\(bu 2"; sub(/^- /, ""); in_block = 1 }
!in_block++ { print ".PP" }
{ sub(/^ +/, ""); print inline($0) }

END { print ".SH SEE ALSO\n\\fBpatterns\\fR(3)" }
