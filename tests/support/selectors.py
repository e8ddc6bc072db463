"""Seeded label selectors, well and badly formed."""

KEYS = ["app", "tier", "example.com/n", "in", "notin"]
VALUES = ["web", "db", "", "3", "10", "in"]
LABEL_SETS = [
    {},
    {"app": "web"},
    {"app": "db", "tier": ""},
    {"app": "", "example.com/n": "3"},
    {"tier": "web", "example.com/n": "10", "in": "in"},
    {"app": "3", "notin": "db"},
]
NOISE = [*"(),=!<> \t-_./A", "in", "é", "a" * 64, "9" * 20, ",,", "()"]


def selector(dice):
    def requirement():
        key, gap = dice.choice(KEYS), dice.choice(["", " "])
        values = f",{gap}".join(dice.sample(VALUES, k=dice.randint(0, 3)))
        return dice.choice(
            [
                key,
                f"!{gap}{key}",
                f"{key}{gap}{dice.choice(['=', '==', '!='])}{gap}{dice.choice(VALUES)}",
                f"{key} {dice.choice(['in', 'notin'])}{gap}({values})",
                f"{key}{dice.choice('<>')}{dice.randint(0, 12)}",
            ]
        )

    return ",".join(requirement() for _ in range(dice.randint(1, 3)))


def mangled(dice):
    text = selector(dice)
    at = dice.randrange(len(text) + 1)
    return text[:at] + dice.choice(["", *NOISE]) + text[at + dice.randint(0, 2) :]
