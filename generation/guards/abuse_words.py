"""The slurs, obscenities and sexual words that are refused, and the phrases that only seem so.

Chosen from the lists of `obscenity` and `@dsojevic/profanity-list` (see NOTICE), with additions.
Taken whole, such lists refuse too much of a tasting note: duck breast, screw cap, sexy, Bastardo.
A phrase is listed without its spaces. Disguises need no entry; other spellings do.
"""
# ruff: noqa: SIM905

# Refused inside any word.
FRAGMENTS = """
blowjob cocksuck cunt dildo faggot fuck handjob masturbat nigga nigger phuck porn shit
""".split()

# Refused at the start of a word. Compounds of fragments are here to be found in pieces too.
STEMS = """
analsex anilingus apeshit arsehole asshole autoerotic bdsm beastiality bestiality biatch bitch btch
bukkake bulldyke bullshit buttfuck buttplug chingchong circlejerk clitor clusterfuck cockhead
coprophil creampie cumdump cumshot cumslut cunnilingus deepthroat dickhead dicksuck dipshit dogshit
dominatrix ejaculat erotic fcking fcuk fellatio fingerbang footjob fucktard fuckwit fudgepacker
fukin futanari gangbang genital golliwog gollywog hentai homoerotic horseshit incest intercourse
jailbait jigaboo jizz masterbat molest motherfuck necrophil neonazi nignog nymphoman orgasm
orgiastic paedo paedophil pedophil penis phaggot poontang pornhub pornograph pornstar prostitut
rimjob sandnigger schlong scrot sexcam sexdoll sexslave sexting sextoy sexual shitfac slut sodom
testicle vagina vulva wank whore zoophil
""".split()

# Refused as whole words, or in the plural.
WORDS = """
abeed africoon anal anus anuses arabush ballsack battyboy beaner boner boob boobies boonga
cameljockey carpetmuncher chinaman chinamen chink chinky clit cock coon cuck cum cumming
currymuncher dago darkie darky daterape dick doggiestyle doggystyle dyke erection fag faggy fagot
fck felching fisting fuk fuker fuq gasthejews gook groupsex heilhitler horny jackingoff jap
jerkingoff jerkoff junglebunny kike killyourself kunt kys ladyboy lesbo milf muffdiver nazi nggr
nigg nipple oralsex orgies orgy paki pedo phag phuk pikey poofter porchmonkey pussies pussy queef
raghead rape raped raping rapist retard retarded semen sex shemale siegheil slanteye spearchucker
sperm spic tit titties titty towelhead trannies tranny twat wetback whitepower wigger wog wop
zipperhead
""".split()

# Patterns in which a match may end harmlessly. A space is the usual gap between words. None may
# take letters freely, as `\w*` does, or a listed word could hide there.
INNOCENT = (
    # Words that contain a listed one, or seem to stretch it.
    "annals?|annus|cushitic|mishits?|niggard(?:s|ly|liness)?|rapp(?:ed|ing)",
    "shiites?|snigger(?:s|ed|ing)?|tilts?|tittles?|woops?",
    # Names.
    "bonners?|cummings|cunto|pennisi|scunthorpe",
    "semmens|wankel|(?:kino|matsu|miya|mori|take|yama)shita",
    "(?:moby|spotted) dick|van dyke|maine coons?",
    "(?:cock|coon|dick|dyke)s?(?= (?:creek|hill|lane|ranch|ridge|road|valley|vineyard))",
    r"(?<!\bmy\s)(?<!your\s)(?<!\bhis\s)(?<!\ba\s)(?<!big\s)(?<!suck\s)(?<!\beat\s)"
    r"(?-i:Dicks?(?=\s(?:and\s)?[A-Z][a-z]))",
    # Set phrases.
    "chinks? (?:in|of)|cum laude|cock a (?:doodle|leekie)|(?:half|full) cock|p'tit|tit for tat",
    "(?:blue|coal) tits?|(?:broccoli|oilseed) rape|rape seeds?|sperm whales?",
    r"(?:same|opposite) sex|sex appeal|spic (?:and|n) span|(?<=\w\w-)cum(?=-\w\w)",
    # Ordinary words that spell a listed one when they meet.
    "an (?:all|us|uses)|bit (?:chic|chin|chum)|cream pies?|deep throaty|so do(?:med?| my)",
    "(?:apes|bulls|dips|dogs|horses) hit(?:s|ting)?|moles (?:to|in)|mole sting|who really",
    r"go\sok|till? it|an a\W+i|(?<=\()um|pen\sis(?=\s\w)",
    "who['’]re|white powers|wet back(?= (?:end|label|palate))",
    # Numbers beside words and units, and a crying face.
    r"\d+[s+%)]{0,2} (?:it|its|hit|hits)|\d{3,}s|\d+ x \d+|t_t",
)

# The same for the start of a word. In `(until`, the bracket is no c.
INNOCENT_BEGINNINGS = (
    r"(?<=[(\[{<])unt(?=[a-z]{2})|shii?tt?(?=ake|zu)|shishit(?=o)|porn(?=assio|ic|chai)"
    "|penn?is(?=col|ol|ton|ul)"
)

# Words that stay innocent when spelt out, though some of their letters then stand alone.
INNOCENT_SPELT_OUT = """
analysis canal cocktail cucumber cumin document drape essex grape grapefruit grapes japan japanese
peacock petit petite scrape spice spices spicy sussex title
""".split()
