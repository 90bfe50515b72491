def prompt_yes_no(message):
    raise AssertionError(f"ManiSkill would now wait on standard input: {message}")
