<?xml version="1.0"?>
<rss version="2.0">
<channel>
<title>Orchard</title>
<item><title>Apples</title><link>/a</link>
<title>Beans</title><link>/b</link>
<title>Cherries</title><link>/c</link></item>
</channel>
</rss>
