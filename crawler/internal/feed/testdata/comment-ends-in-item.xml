<?xml version="1.0"?>
<rss version="2.0">
<channel>
<title>Orchard</title>
<!-- the newest first
<item><title>Apples</title></item>
<item><title>Beans</title><description>seed --> pod</description></item>
<item><title>Cherries</title></item>
</channel>
</rss>
