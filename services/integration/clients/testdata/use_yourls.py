"""The package yourls sends a query, and has an exception for each of YOURLS's refusals."""

import os
import time
import unittest

import requests
import yourls

SERVER, KEY = os.environ["SERVER"], os.environ["KEY"]
API = SERVER + "/yourls-api.php"


class Yourls(unittest.TestCase):
    def test_links(self):
        client = yourls.YOURLSClient(API, signature=KEY)
        first = client.shorten("https://example.com/a?b=1&c=2", keyword="first", title="First")
        self.assertEqual((first.shorturl, first.keyword, first.title), (SERVER + "/first", "first", "First"))
        second = client.shorten("https://example.com/b")
        self.assertEqual(client.expand(second.shorturl), "https://example.com/b")

        visit = requests.get(first.shorturl, headers={"User-Agent": "curl/8.0"}, allow_redirects=False)
        self.assertEqual(visit.headers["Location"], first.url)
        while client.url_stats("first").clicks == 0:  # the caller's time limit ends this
            time.sleep(0.05)
        self.assertEqual(client.db_stats(), yourls.DBStats(total_clicks=1, total_links=2))
        for order, want in ("top", [first.url, second.url]), ("last", [second.url, first.url]):
            links, _ = client.stats(order, limit=2)
            self.assertEqual([link.url for link in links], want)

        with self.assertRaises(yourls.YOURLSKeywordExistsError):
            client.shorten("https://example.com/c", keyword="first")
        with self.assertRaises(yourls.YOURLSNoLoopError):
            client.shorten(first.shorturl)
        with self.assertRaises(yourls.YOURLSNoURLError):
            client.shorten("")
        with self.assertRaisesRegex(yourls.YOURLSHTTPError, "^404"):
            client.expand("absent")

    def test_wrong_key(self):
        with self.assertRaisesRegex(yourls.YOURLSHTTPError, "^403"):
            yourls.YOURLSClient(API, signature="wrong").db_stats()


unittest.main()
