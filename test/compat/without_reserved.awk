# Prints an ABI file without whatever lies in the baseline's reserved words, into which structs may
# grow. The structs' sizes stay in it: awk -f without_reserved.awk BASELINE FILE

function attribute(name,    rest) {
    rest = substr($0, index($0, " " name "='") + length(name) + 3)
    return substr(rest, 1, index(rest, "'") - 1)
}

FNR == 1 { file++ }
/<(class|union)-decl / { type = attribute("name") }
/<data-member / { offset = /layout-offset/ ? attribute("layout-offset-in-bits") + 0 : 0 }

file == 1 {
    if (/<var-decl name='reserved'/)
        reserved_at[type] = offset
    next
}

/<data-member / { dropping = (type in reserved_at) && offset >= reserved_at[type] }
!dropping { print }
/<\/data-member>/ { dropping = 0 }
