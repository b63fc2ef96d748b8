"""The named themes: things that replies and judges often say, each with a pattern for the English words that say it.

A pattern is matched against a text's words in lower case, with one space between them and no punctuation. What it
matches becomes a phrase of the theme's query, so the query always selects exactly the theme's questions.
"""

from cuelens.core.query.catalog import TextKind

_CANNOT = "(?:cannot|can't|can not|couldn't|could not|unable to|not able to|not possible to|impossible to)"
_NOT = "(?:does not|doesn't|do not|don't|did not|didn't)"
_WELL = "(?:(?:accurately|definitively|clearly|fully|directly|specifically|explicitly|reliably) )?"
_SLIGHT = "(?:(?:visible|clear|significant|noticeable|apparent|discernible|obvious|other) )?"
_KNOW = "(?:determine|tell|say|know|confirm|conclude|infer|ascertain|discern|identify|see|find)"

# The words with which any judge says that an answer is wrong, and which say nothing of why.
_VERDICT = """answer answers response reply prediction predicted candidate model ground truth reference expected correct
incorrect correctly incorrectly accurate inaccurate accurately wrong right yes no not doesn't isn't match matches align
aligns states stated stating says mentions mentioned describes described indicates suggests provides provided question
while whereas because however therefore rather clearly score log"""
VERDICT_WORDS = frozenset(_VERDICT.split())

CUES: dict[TextKind, dict[str, str]] = {
    "reply": {
        "Says that it cannot tell": (
            f"{_CANNOT} {_WELL}(?:{_KNOW}|be {_WELL}(?:determined|seen|inferred|confirmed))"
            f"|(?:difficult|hard|challenging) to {_WELL}{_KNOW}"
            "|(?:not|isn't) (?:entirely )?(?:clear|certain)|unclear|ambiguous|insufficient|inconclusive"
            "|(?:not|provide|have) (?:enough|sufficient) (?:information|context|detail|evidence)"
            f"|i {_NOT} know|(?:i'm|i am) not sure|without (?:more|additional|further) (?:context|information)"
        ),
        "Apologises or declines": (
            f"sorry|i apologi[sz]e|as an ai|language model|{_NOT} have access|{_CANNOT} (?:help|assist|view|watch)"
        ),
        "Speaks of a still picture": (
            "(?:still|static|single) (?:image|picture|photo|photograph|frame)|snapshot|(?:image|picture) is static"
            "|(?:image|picture|frame) alone"
        ),
        "Blames the picture's quality or the view": (
            "blurry|too dark|(?:low|poor) (?:resolution|quality|lighting)|obscured|occluded|obstructed"
            "|out of (?:the )?(?:frame|view|focus)|not (?:clearly|fully) visible|partially visible"
        ),
        "Says that something is not there": (
            "not (?:visible|shown|present|depicted|seen)|no (?:visible|sign|signs|indication|evidence|mention)"
            f"|{_NOT} (?:show|contain|depict|feature)"
        ),
        "Speaks of something that stays still": (
            f"no {_SLIGHT}(?:movement|motion|change|changes)|stationary|motionless|unchanged|standing still"
            f"|remains? (?:still|static|in the same)|{_NOT} (?:move|change)"
        ),
        "Guesses or assumes": (
            "guess|guessing|assume|assuming|assumed|assumption|presumably|probably|most (?:likely|plausible|reasonable)"
        ),
        "Reasons from what is usual": "typically|usually|commonly|normally|typical|in general|in most cases",
        "Says that no option fits": (
            "none of the (?:\\w+ )?(?:options|choices|answers)|closest (?:match|option|answer|choice)"
            "|not (?:listed|an option|among the options|one of the options)"
        ),
        "Goes frame by frame": "(?:second|third|fourth|fifth|next) (?:frame|image)|in (?:frame|image) [1-4]",
        "Cites posture, or which way something faces": (
            "posture|stance|body (?:language|position|orientation)|orientation|oriented|facing|leaning"
        ),
        "Cites the face": "facial expressions?|smile|smiles|smiling|frown|frowning|eyebrows|eye contact|gaze",
        "Cites speech or the voice": "tone of voice|voice|intonation|dialogue|the audio|transcript",
        "Cites text on the screen": "subtitles?|text on|the text|caption reads|sign (?:reads|says)|watermark",
        "Cites the background or shadows": "(?:to|of|with|against) the background|background elements|shadows?",
        "Speaks of the point of view": (
            "(?:viewer|camera|observer) 's (?:perspective|viewpoint|left|right)|point of view|camera angle"
            "|perspective of the (?:viewer|camera)|camera (?:is moving|moves|pans|movement)"
            "|our (?:perspective|left|right)"
        ),
        "Changes its mind": (
            "wait|reconsider|reconsidering|re ?evaluat(?:e|ing)|on second thought|i made a mistake|correction"
            "|upon (?:closer|further) (?:inspection|review|examination)"
        ),
    },
    "reason": {
        "Says that something is left out": (
            "lacks?|lacking|omits?|omitted|misses|missed|missing|incomplete|leaves out"
            f"|(?:{_NOT}|fails? to|failed to) {_WELL}(?:mention|include|capture|specify|identify|note)"
        ),
        "Says that it contradicts the reference": (
            "contradicts?|contradicting|contradictory|contradiction|opposite|contrary to|conflicts? with|reversed"
        ),
        "Says that it adds what is not there": (
            "hallucinat\\w+|fabricat\\w+|invents?|invented|made up|introduces"
            "|(?:additional|extra) (?:details?|information)"
            "|not (?:present|mentioned|shown|supported|seen|depicted)"
        ),
        "Says that it takes one thing for another": (
            "misinterpret\\w*|misidentif\\w+|misunderst\\w+|misread\\w*|confuses|confused|mistakes|mistook|instead of"
            "|(?:incorrectly|inaccurately|wrongly) (?:identifie[sd]|interprets|describes|attributes|names)"
            "|different (?:action|activity|object|person|emotion|event|scenario)"
        ),
        "Says that it is too vague": (
            "vague|generic|too (?:general|broad)|(?:not|less) specific|general (?:description|overview)"
            "|unclear|ambiguous"
        ),
        "Says that it does not answer the question": (
            f"(?:{_NOT}|fails? to|failed to) {_WELL}(?:answer|address|provide an answer)|irrelevant|unrelated"
            "|not (?:relevant|related)|off topic|refuse[sd]|declines|no (?:valid )?answer"
        ),
        "Says that it is partly right": (
            "(?:partially|partly) (?:correct|right|accurate|matches|aligns)|correctly identifies|some accurate"
            "|captures the (?:main|general|essence)"
        ),
    },
}
