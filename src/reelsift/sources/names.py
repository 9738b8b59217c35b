"""The usual header names of each column, likeliest first, as `columns.key` reduces them."""

USER = (
    "userid user uid customerid customer memberid member reviewerid reviewer viewerid viewer "
    "accountid account clientid client raterid rater personid person profileid visitorid "
    "userno usernumber iduser custid username useridx"
)
OWN_ITEM = "itemid movieid filmid item movie film"
ITEM = (
    f"{OWN_ITEM} productid product iid mid bookid book isbn asin "
    "parentasin sku titleid contentid videoid showid animeid gameid songid trackid articleid "
    "businessid recipeid jokeid itemno movieno idmovie idfilm iditem itemidx imdbid tmdbid"
)
TITLE = (
    "title movietitle filmtitle itemtitle booktitle moviename filmname itemname productname "
    "primarytitle"
)
RATING = (
    "rating stars ratings starrating userrating yourrating myrating movierating filmrating "
    "bookrating ratingvalue score reviewscore reviewrating overall star rate grade vote value"
)
TIME = (
    "timestamp ratedat ratingtimestamp ratingdate ratingtime daterated ratedon rateddate datetime "
    "date time ts unixtime unixtimestamp unixreviewtime epoch timestampms timestamputc "
    "reviewdate reviewtime reviewedat updatedat createdat created watchedat watcheddate "
    "eventtime eventts eventtimestamp eventdate viewedat playedat occurredat "
    "when dt ds"
)
EVENT = "event eventtype eventname eventkind action actiontype interaction interactiontype behavior"
WEIGHT = "weight eventweight strength plays playcount listencount watchcount viewcount count"
GENRES = "genres genre categories category class"
YEAR = "year releaseyear releasedate released startyear"
AVAILABLE = "available isavailable"
AGE = "age userage"
SEX = "sex gender"
OCCUPATION = "occupation job profession"
TEXT = (
    "text message sms body content messagetext smstext messagebody textmessage msg messages "
    "emailtext emailbody comment commenttext tweet v2 email"
)
SUBJECT = "subject subjectline emailsubject"
LABEL = "label class category isspam spam spamham hamspam target labels type classification v1"

# Patterns in the names of files.
ITEM_FILES = "movie|film|item|title|catalog"
USER_FILES = "user|customer|member"
