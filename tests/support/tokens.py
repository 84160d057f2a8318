"""Random tokens in their vendors' forms. They are made here, so that no file holds one."""

import base64
import random
import string
import textwrap

ALPHANUMERIC = string.ascii_letters + string.digits
URL_SAFE = ALPHANUMERIC + "-_"


class Tokens:
    def __init__(self, seed):
        self._random = random.Random(seed)

    def text(self, length, alphabet=ALPHANUMERIC):
        return "".join(self._random.choices(alphabet, k=length))

    def github(self):
        return "ghp_" + self.text(36)

    def github_fine_grained(self):
        return f"github_pat_{self.text(22)}_{self.text(59)}"

    def gitlab(self):
        return "glpat-" + self.text(20)

    def aws_id(self):
        return "AKIA" + self.text(16, string.ascii_uppercase + "234567")

    def slack(self):
        return f"xoxb-{self.text(12, string.digits)}-{self.text(13, string.digits)}-{self.text(24)}"

    def stripe(self):
        return "sk_live_" + self.text(24)

    def openai(self):
        return "sk-proj-" + self.text(100, URL_SAFE)

    def anthropic(self):
        return f"sk-ant-api03-{self.text(93, URL_SAFE)}AA"

    def google(self):
        return "AIza" + self.text(35)

    def npm(self):
        return "npm_" + self.text(36)

    def private_key(self):
        body = "\n".join(textwrap.wrap(base64.b64encode(self._random.randbytes(600)).decode(), 64))
        kind = "RSA PRIVATE KEY"
        return f"-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\n"
