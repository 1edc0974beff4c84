# What the generators of man pages share.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

function title(name, section, summary) {
    print ".TH " toupper(name) " " section " \"\" \"libpatterns " version "\"\n.nh\n.SH NAME"
    print escape(name) " \\- " escape(summary)
}
