//! Which endings make a dotted word a domain.

const COUNTRIES: &str = "ad ae af ag ai al ao aq ar at au aw ax az ba bb bd be bf bg bh bi bj bm bn bo br bs bt bw by bz ca \
    cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm dz ec ee eg er es et eu fi fj fk fm fo fr ga gd ge gf \
    gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn \
    kp kr kw ky kz la lb lc li lk lr ls lt lu lv ly ma mc me mg mh mn mp mq mr ms mt mu mv mw mx my mz na nc ne nf ng ni \
    nl no np nr nu nz om pa pe pf pg ph pk pn pr pt pw qa re ro ru rw sa sb sc sd se sg si sk sl sm sn sr ss st su sv sx \
    sy sz tc td tg th tj tk tl tm tn to tr tt tv tw tz ua ug uk us uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw";

/// Whether a real or reserved top-level domain, given in lower case, is one that rarely ends anything else.
#[rustfmt::skip]
pub(super) fn is_known(label: &str) -> bool {
    if label.len() == 2 {
        return COUNTRIES.as_bytes().chunks(3).any(|country| country.starts_with(label.as_bytes()));
    }
    label.starts_with("xn--") || matches!(label,
        "com" | "org" | "net" | "edu" | "gov" | "mil" | "int" | "info" | "biz" | "pro" | "mobi" | "asia" | "aero" | "coop"
        | "museum" | "travel" | "jobs" | "app" | "dev" | "xyz" | "top" | "site" | "online" | "shop" | "store" | "tech"
        | "cloud" | "blog" | "club" | "live" | "news" | "wiki" | "website" | "space" | "world" | "today" | "agency"
        | "digital" | "network" | "systems" | "solutions" | "services" | "company" | "social" | "studio" | "academy"
        | "finance" | "bank" | "icu" | "vip" | "fun" | "buzz" | "life" | "art" | "ninja" | "guru" | "works" | "zone"
        | "tokyo" | "london" | "berlin" | "paris" | "nyc" | "google" | "aws" | "microsoft" | "рф"
        | "example" | "test" | "invalid" | "localhost" | "internal" | "onion")
}

/// Endings of files and fields, some of which are top-level domains too.
#[rustfmt::skip]
pub(super) fn is_file_ending(label: &str) -> bool {
    matches!(label,
        "md" | "py" | "rs" | "sh" | "pl" | "pm" | "so" | "cc" | "ml" | "mk" | "mm" | "mo" | "ps" | "tf" | "am" | "ac" | "as"
        | "do" | "id" | "zip" | "mov" | "js" | "ts" | "go" | "rb" | "txt" | "json" | "yaml" | "yml" | "toml" | "html"
        | "css" | "csv" | "pdf" | "git" | "path")
}
