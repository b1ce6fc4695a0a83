"""pyourls3 posts forms, and reads a refusal from the body whatever its status."""

import os
import unittest

import pyourls3
from pyourls3.exceptions import Pyourls3APIError

SERVER, KEY = os.environ["SERVER"], os.environ["KEY"]


class Pyourls3(unittest.TestCase):
    def test_links(self):
        yourls = pyourls3.Yourls(SERVER, key=KEY)
        long_url = "https://example.com/a?b=1&c=x+y"
        made = yourls.shorten(long_url, keyword="first", title="Café & co")
        self.assertEqual(made["shorturl"], SERVER + "/first")
        self.assertEqual(yourls.expand("first"), long_url)
        self.assertEqual(yourls.url_stats(made["shorturl"])["title"], "Café & co")

        again = [yourls.shorten("https://example.com/b")["shorturl"] for _ in range(2)]
        self.assertEqual(again[0], again[1])
        self.assertEqual(yourls.stats(), {"total_links": 2, "total_clicks": 0})
        self.assertEqual(pyourls3.Yourls(SERVER, user="tool", passwd=KEY).expand(again[0]), "https://example.com/b")

        with self.assertRaisesRegex(Pyourls3APIError, "error:keyword"):
            yourls.shorten("https://example.com/c", keyword="first")
        for call in yourls.expand, yourls.url_stats:
            with self.assertRaisesRegex(Pyourls3APIError, "No link"):
                call("absent")

    def test_wrong_key(self):
        with self.assertRaisesRegex(Pyourls3APIError, "403"):
            pyourls3.Yourls(SERVER, key="wrong")


unittest.main()
