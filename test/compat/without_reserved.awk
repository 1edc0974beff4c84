# Prints an ABI file without whatever lies in the words that the baseline leaves free, into which
# structs may grow. The structs' sizes stay in it: awk -f without_reserved.awk BASELINE FILE
#
# Members of anonymous unions and structs are printed as members of the struct around them, so they
# are compared like any other. The free words begin at `reserved` or `unused`, or after the last
# member that has taken their place. A member whose name ends in _word or _words is only padding.

function attribute(name,    at, rest) {
    at = index($0, " " name "='")
    rest = at ? substr($0, at + length(name) + 3) : "'"
    return substr(rest, 1, index(rest, "'") - 1)
}

function max(a, b) { return a > b ? a : b }

function size_of(type) {
    while (!(type in size) && (type in same_as))
        type = same_as[type]
    return size[type]
}

# Calls visit() for each named member of type, which lies at base in the struct called owner.
function walk(owner, type, base,    i) {
    for (i = 1; i <= members[type]; i++)
        if (member_name[type, i] == "")
            walk(owner, member_type[type, i], base + member_at[type, i])
        else
            visit(owner, member_name[type, i], member_type[type, i], base + member_at[type, i])
}

function visit(owner, name, type, at,    is_free) {
    is_free = name == "reserved" || name == "unused"
    if (in_baseline) {
        if (is_free)
            can_grow[owner] = 1
        else if (name !~ /_words?$/)
            released[owner, name] = 1
        free_at[owner] = max(free_at[owner], is_free ? at : at + size_of(type))
    } else if (((owner, name) in released) ||
               !is_free && name !~ /_words?$/ && !((owner in can_grow) && at >= free_at[owner])) {
        kept[owner, name] = 1
        sub(/^2:/, "", type)
        printf "      <data-member access='public' layout-offset-in-bits='%d'>\n", at
        printf "        <var-decl name='%s' type-id='%s' visibility='default'/>\n", name, type
        print "      </data-member>"
    }
}

FNR == 1 { file++ }

# The two files may use one id for different types.
{ id = file ":" attribute("id") }
/ id='/ && / size-in-bits='/ { size[id] = attribute("size-in-bits") + 0 }
/<(typedef-decl|qualified-type-def) / { same_as[id] = file ":" attribute("type-id") }
/<enum-decl / { size[id] = 32 }

/<(class|union)-decl .*[^\/]>$/ {
    current = id
    members[id] = 0
    if (!/is-anonymous='yes'/)
        struct_name[id] = attribute("name")
}
/<data-member / { member_at[current, ++members[current]] = attribute("layout-offset-in-bits") + 0 }
current && /<var-decl / {
    member_name[current, members[current]] = attribute("name")
    member_type[current, members[current]] = file ":" attribute("type-id")
}

file == 2 && (!current || (current in struct_name) && /(class|union)-decl/) {
    line[++lines] = $0
    if (current == id)
        opens[lines] = id
}
/<\/(class|union)-decl>/ { current = "" }

END {
    in_baseline = 1
    for (id in struct_name)
        if (id ~ /^1:/)
            walk(struct_name[id], id, 0)
    in_baseline = 0
    for (n = 1; n <= lines; n++) {
        print line[n]
        if (n in opens)
            walk(struct_name[opens[n]], opens[n], 0)
    }
    for (member in released) # abidiff lets a new name pass, which programs would not compile with.
        if (!(member in kept)) {
            sub(SUBSEP, ".", member)
            print member " is gone" > "/dev/stderr"
            failed = 1
        }
    exit failed
}
