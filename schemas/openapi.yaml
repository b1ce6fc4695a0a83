openapi: 3.0.3
info:
  title: Shortline
  version: "1"
  description: |
    A hash link comes from its URL, is shared by all who shorten that URL, and never changes. A named link needs an
    API key, and its owner can edit, expire or delete it. An owned link is a named link whose code comes from its
    owner, its external_id and its URL, which makes it fast to create and safe to repeat.

    Errors are RFC 9457 problem JSON, or a page if Accept prefers text/html. Each has a code, which the schema Problem
    lists. A 429 or 503 has Retry-After, and the request may be sent again. Later releases may add fields to any answer.
    Under /api/v1, a query parameter that the route does not have gets 400, with the code unknown_parameter. One that has
    two values gets invalid_parameter, as does an empty tag, domain, host or external_id on a list.

    These limits hold for every route:

    - The request line and the headers may have 16 KiB, so send a long URL in a body. A body may have 256 KiB.
    - A request must arrive within 10 s. A connection that is idle for 11 minutes is closed.
    - The key and the rate are checked before the body is read, and before any 100 Continue. A request to /shorten costs
      one more token of its rate for each KiB of its size, and one to /api/v1 for each 8 KiB of its body.
    - A manage process makes 320 calls to the table at once, of which batches and lists may have 250. It works on 8
      batches, 8 lists, 8 statistics and 16 searches of the pending commands at a time. A request waits its turn, and gets 503 after 8 s.

    Every service also serves /openapi.yaml, /robots.txt, /favicon.svg and /favicon.ico. An added domain has no /api,
    /manage or /shorten.

    A key belongs to one workspace, which is its owner. Only an admin and a moderator see beyond it: to anyone else, what
    another workspace has is as unknown as what doesn't exist. The web page calls /api/v1 with its session's cookie in
    place of a key. That counts only beside the header Shortline-Page, and never in a request from another origin.

    The tags yourls and shlink are for tools that were written for those shorteners. New code should use /api/v1.
tags:
  - name: shorten
  - name: follow
  - name: links
  - name: domains
  - name: workspaces
  - name: events
  - name: moderation
  - name: admin
  - name: service
  - name: yourls
    description: |
      A part of the API of YOURLS 1.10.0. On an added domain it makes and finds that domain's links. A request may have
      128 KiB. The key's role, owner, domains and rate limit apply, and each call that a request makes inside the server
      counts against that limit. It differs from YOURLS in these ways:

      - A signature with a timestamp gets 403, since only a hash of each key is kept. Send the key itself, over HTTPS.
      - A URL that comes again with the same title and no keyword gets the same link, as a success and not as error:url.
        That is an owned link whose external_id starts with reused-. If it has since been deleted or edited, a new link
        takes its place, and after 8 of those each request gets a link of its own. If it is taken down, the request gets
        403.
      - A keyword is an alias. One that comes again with the same URL and title is a success. Otherwise a keyword that is
        taken gives error:keyword, with the status 200, or 400 in the format simple.
      - A keyword with a character that a code can't have is refused, where YOURLS removes the character.
      - A link with no title has none, since a destination is never fetched.
      - A plugin's action or parameter, such as delete or expiry, gets 400.
      - stats ranks up to 10,000 links at a time, and total_clicks includes those of deleted links.
      - A deleted link gives 404, whatever the key's role.
  - name: shlink
    description: |
      A part of the API of Shlink 4.6.0. Each route under /rest/v3 is under /rest/v1 and /rest/v2 too. Shlink's routes for
      redirect rules, Mercure and deleting visits give 501. The key's role, owner, domains and rate limit apply, and each
      call that a request makes inside the server counts against that limit.

      - As in Shlink, an unknown field or parameter is ignored. So is crawlable, since robots.txt allows every link.
      - A link's domain must have been added.
      - A slug's slashes need no escape, unless it ends in /visits or /redirect-rules. A deleted link gives 404, whatever
        the key's role, and its slug is never used again.
      - Outside validSince and validUntil a visitor gets 403 or 410, where Shlink gives 404. Bots use none of maxVisits,
        and don't get the destination. A day as endDate means its start.
      - Lists need the analytics store. A page may have 10,000 links or 50,000 visits, and an owner 50,000 tags.
      - Imported clicks, and those from before version 3, are in the totals and in no list. A tag has the visits that its
        links had while they had it. Visits that find no link are not recorded.
paths:
  /shorten:
    get:
      operationId: shortenByQuery
      tags: [shorten]
      summary: Shorten the URL in the query
      description: |
        Any parameter but url is ignored, and the warning field_ignored names it. The URL is trimmed and put in the
        canonical form of the WHATWG URL standard. One with no scheme gets https, if its host has a dot. These get 400:

        - A scheme other than http and https, a user name or a password.
        - A URL that is blocked, on an added domain, or under the base URL.
        - Text that is not UTF-8, or has over 32,768 bytes in its canonical form.
        - A host that is too long for DNS, or a path of over 128 segments with . or .. among them. These are costly to
          parse, and no real site has them.
      security: [{}, { key: [] }]
      parameters:
        - { name: url, in: query, required: true, schema: { type: string } }
      responses: &shortenResponses
        "200":
          description: The link is durable, and works on every follow edge.
          content:
            application/json: { schema: { $ref: "#/components/schemas/ShortLink" } }
            text/plain: { schema: { type: string, description: The short URL and a line break. } }
            text/html: {}
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooMany" }
        "431": { $ref: "#/components/responses/TooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    post:
      operationId: shorten
      description: >-
        The home page's form posts to /shorten?from=form. With that query and Accept text/html, a success is a 303 to the
        result's page, /{code}+?new. A GET of the same address shows the form. After a refusal the form comes back with
        what was typed. That needs JavaScript if the body was too large, or was over both the rate and 16 KiB. The rules
        for the URL are those of the GET.
      parameters: [{ $ref: "#/components/parameters/Prefer" }]
      tags: [shorten]
      summary: Shorten the URL in the body
      security: [{}, { key: [] }]
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/ShortenRequest" } }
          # Each type has a schema of its own, since a generated client chooses the type by the class of the body.
          application/x-www-form-urlencoded: { schema: { $ref: "#/components/schemas/ShortenForm" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/ShortenMultipart" } }
      responses:
        <<: *shortenResponses
        "303":
          description: Only for the home page's form. The link is durable, and Location is the page that shows it.
          headers: { Location: { required: true, schema: { type: string } } }
  /shorten/{url}:
    parameters:
      - name: url
        in: path
        required: true
        description: >
          All of the request target after /shorten/, query included. It is percent-decoded, once, only if it starts
          with http%3A or https%3A, or has neither / nor ?.
        schema: { type: string }
    get:
      operationId: shortenByPath
      tags: [shorten]
      summary: Shorten the URL in the target
      security: [{}, { key: [] }]
      responses: *shortenResponses
    put:
      operationId: putByPath
      tags: [shorten]
      summary: Shorten the URL in the target
      security: [{}, { key: [] }]
      responses: *shortenResponses
  /{code}:
    parameters:
      - name: code
        in: path
        required: true
        description: >-
          A code of the domain in Host. A slash and sentence punctuation after it are ignored, and so is a query unless
          the link forwards it. The query may start with & in place of ?. A plus sign, after the code or the query, asks
          for a preview.
        schema: { type: string }
    get:
      operationId: follow
      tags: [follow]
      summary: Follow a link
      responses: &followResponses
        "200":
          description: >-
            Where the link leads or, if it has max_visits, a page without that for a preview, a bot or an app's HTTP client.
            No click is counted. Where a link's rules differ for a Mac and an iPad, Safari gets a page that leads on to
            the right destination, and that is a click. A preview fetcher gets the page of the link's card, if it has one.
          content:
            application/json: { schema: { $ref: "#/components/schemas/ShortLink" } }
            text/html: {}
        "302": &redirect
          description: >-
            The redirect. Its status and Cache-Control are settings. One to an expired_url, or to a domain's
            not_found_url or gone_url, always has this status.
          headers:
            Location: { required: true, schema: { type: string } }
            Cache-Control: { required: true, schema: { type: string } }
        "301": *redirect
        "303": *redirect
        "307": *redirect
        "308": *redirect
        "403": { $ref: "#/components/responses/Guarded" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "414": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooMany" }
        "503": { $ref: "#/components/responses/Unavailable" }
    head:
      operationId: followWithoutClick
      tags: [follow]
      summary: The same, counting no click
      responses: *followResponses
    post:
      operationId: unlock
      tags: [follow]
      summary: Follow a guarded link, with its password
      description: |
        The redirect is a 303. With a redirect status of 307 or 308, any link takes any method, with a body of any size.
        Each read edge limits guessing:

        - One client may send 10 wrong passwords at once, and then 10 a minute. Past that it gets 429, even for the right
          one.
        - One link may be sent 50 at once, and then 30 a minute. Past that, everyone gets 429.
        - Checking passwords may take 2 s of CPU at once, and then a quarter of the edge's cores. A guess that has waited
          2 s gets 503. Once an edge has been given the right password, guesses at that link take no more time.
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                password: { type: string }
                visit: { type: string, description: "With any value, it uses a visit of a link that has max_visits and no password." }
                shortline_token:
                  type: string
                  description: >-
                    A random value, which each copy of the link's page has. A repeat of it within a minute gets the same
                    redirect, and uses no second visit. A link remembers the latest 128.
      responses:
        <<: *followResponses
        "405": { description: The link has no guard and the form has no shortline_token., content: { application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }, text/html: {} } }
  /{code}+:
    parameters:
      - { name: code, in: path, required: true, description: A code of the domain in Host., schema: { type: string } }
    get:
      operationId: preview
      tags: [follow]
      summary: See where a link leads, and count no click
      description: >-
        With the query ?new, a hash link's page is the one that the home page's form leads to. The page lists every
        destination of a link with rules, each with any forwarded query, while a JSON lookup gives the link's own url.
        Once a link has ended, the page shows its expired_url, and a lookup gets 410 with that in detail.
      responses: *followResponses
    head:
      operationId: previewHeaders
      tags: [follow]
      summary: The same, with no body
      responses: *followResponses
    post:
      operationId: reportLink
      tags: [moderation]
      summary: Report a link to the moderators
      description: |
        No key is needed, and no IP address is stored. The body may be left out, and may have 4 KiB. A form that is sent
        twice in a row files one report.

        - Each edge takes 10 reports at once from one client, and then 1 a minute; 20 about one link, and then 6 a minute;
          and 50 in all, and then 5 a second.
        - The queue has 32 parts of 64 links, and a link's code decides its part. A new link whose part is full gets 503,
          and so does any report while the table is down.
      requestBody:
        content:
          application/json: { schema: { $ref: "#/components/schemas/Reason" } }
          application/x-www-form-urlencoded: { schema: { $ref: "#/components/schemas/Reason" } }
      responses:
        "202":
          description: The link is in the moderators' queue.
          content:
            application/json:
              schema: { type: object, required: [code, short_url], properties: { code: { type: string }, short_url: { type: string } } }
            text/html: {}
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooMany" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /.well-known/{file}:
    get:
      operationId: wellKnown
      tags: [follow]
      summary: One of the well_known files of the domain in Host
      parameters:
        - { name: file, in: path, required: true, schema: { type: string } }
      responses:
        "200": { description: The file., content: { application/json: {}, text/plain: {} } }
        "404": { $ref: "#/components/responses/NotFound" }
  /.domain-check:
    get:
      operationId: checkDomain
      tags: [service]
      summary: Whether a host is one of this shortener's, for a proxy that gets certificates on demand
      parameters:
        - { name: domain, in: query, required: true, schema: { type: string } }
      responses:
        "200": { description: "It is the base URL's host, or an added domain with or without www.", content: { text/plain: {} } }
        "404": { $ref: "#/components/responses/NotFound" }
  /follow/{link}:
    get:
      operationId: lookUp
      tags: [follow]
      summary: Follow a link or, with Accept application/json, look it up
      parameters:
        - { name: link, in: path, required: true, description: A code or a whole short URL., schema: { type: string } }
        - { $ref: "#/components/parameters/Domain" }
      responses: *followResponses
  /{code}/qr-code:
    get:
      operationId: shlinkQR
      tags: [shlink]
      summary: The QR code of a short URL, unless a link has this whole path as its code
      parameters:
        - { $ref: "#/components/parameters/Code" }
        - { name: size, in: query, description: In pixels. It is brought within 50 to 1000., schema: { type: integer, default: 300 } }
        - { name: margin, in: query, description: Twice this is added to the size., schema: { type: integer } }
        - { name: format, in: query, description: png or svg., schema: { type: string, default: png } }
        - { name: color, in: query, schema: { type: string } }
        - { name: bgColor, in: query, schema: { type: string } }
      responses:
        "200":
          description: The picture.
          content:
            image/png: &picture { schema: { type: string, format: binary } }
            image/svg+xml: *picture
            application/octet-stream: *picture
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooMany" }
  /qr/{file}:
    get:
      operationId: qr
      tags: [follow]
      summary: The QR code of a short URL
      parameters:
        - { name: file, in: path, required: true, description: The code and then .png or .svg., schema: { type: string } }
        - { $ref: "#/components/parameters/Domain" }
        - name: track
          in: query
          description: With true, the short URL ends in ?qr. Its clicks then have the source qr, and the mark is not forwarded.
          schema: { type: boolean }
        - { name: size, in: query, description: The width in pixels. By default about 450., schema: { type: integer, minimum: 32, maximum: 2048 } }
        - { name: margin, in: query, description: The border in modules., schema: { type: integer, minimum: 0, maximum: 16, default: 4 } }
        - { name: color, in: query, description: "In hex, such as 1a73e8.", schema: { type: string, default: "000000" } }
        - { name: background, in: query, schema: { type: string, default: ffffff } }
        - { name: level, in: query, description: "The error correction. With H, a logo may cover the middle.", schema: { type: string, enum: [L, M, Q, H], default: M } }
      responses:
        "200":
          description: The picture.
          content:
            image/png: &bytes { schema: { type: string, format: binary } }
            image/svg+xml: *bytes
            # The server names the exact type. Some generators read a body as bytes only under this one.
            application/octet-stream: *bytes
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooMany" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /api/v1/me:
    get:
      operationId: me
      tags: [links]
      summary: Whose key this is
      security: &keyed [{ key: [] }]
      responses:
        "200":
          description: The caller.
          content: { application/json: { schema: { $ref: "#/components/schemas/Caller" } } }
        <<: &keyedErrors
          "400": { $ref: "#/components/responses/BadRequest" }
          "401": { $ref: "#/components/responses/Unauthorized" }
          "403": { $ref: "#/components/responses/Forbidden" }
          "429": { $ref: "#/components/responses/TooMany" }
          "500": { $ref: "#/components/responses/Unreadable" }
          "501": { $ref: "#/components/responses/NoAnalytics" }
          "503": { $ref: "#/components/responses/Unavailable" }
  /api/v1/links:
    get:
      operationId: listLinks
      tags: [links]
      summary: The caller's named links, newest first
      description: >-
        Deleted links are left out, unless they are asked for. A link must meet every filter. With a filter or sort, the
        analytics store answers, after up to 3 s of waiting for the latest changes. With neither, the table does, and on
        DynamoDB a change may take a moment to show. With no store, only the filters owner, domain and deleted work.
      security: *keyed
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 50 } }
        - { $ref: "#/components/parameters/Cursor" }
        - name: blocked_by
          in: query
          description: >-
            With owner=*, the links that a block with this pattern covers, by any of their destinations. For the start of a
            URL there is no total.
          schema: { type: string }
        - { name: sort, in: query, description: "With clicks, the most clicked come first.", schema: { type: string, enum: [clicks] } }
        - { $ref: "#/components/parameters/Owner" }
        - { $ref: "#/components/parameters/Search" }
        - { $ref: "#/components/parameters/TagFilter" }
        - { $ref: "#/components/parameters/DomainFilter" }
        - { $ref: "#/components/parameters/HostFilter" }
        - { $ref: "#/components/parameters/ExternalID" }
        - { $ref: "#/components/parameters/Since" }
        - { $ref: "#/components/parameters/Until" }
        - { $ref: "#/components/parameters/DeletedFilter" }
      responses:
        "200": { $ref: "#/components/responses/Page" }
        "400": { $ref: "#/components/responses/BadRequest" }
        <<: *keyedErrors
    post:
      operationId: createLink
      parameters: [{ $ref: "#/components/parameters/Prefer" }]
      tags: [links]
      summary: Make a link
      description: >-
        With an alias, a code or an external_id it is safe to repeat. With none, each request makes another link. An alias
        is taken if it would match another owner's exact code in another letter case. So is an exact code that would match
        an alias which is another owner's or is taken down. The rules for URLs are those of /shorten. A URL with one of
        the --allow-schemes is kept as it was typed, except that its scheme is put in lower case, and spaces and
        characters outside ASCII are percent-encoded. That flag can't allow javascript, vbscript, data, file, blob, about,
        filesystem, view-source or jar.
      security: *keyed
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewLink" } } }
      responses:
        "200":
          description: >-
            It is an owned link, new or not, with the warning field_ignored if the table has it without this password. Or
            else an earlier request just like this one made it.
          content: { application/json: { schema: { $ref: "#/components/schemas/CreatedLink" } } }
        "201":
          description: It is made.
          headers: &etag { ETag: { description: The same as the field etag., schema: { type: string } } }
          content: &link { application/json: { schema: { $ref: "#/components/schemas/Link" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Erased" }
        <<: *keyedErrors
  /api/v1/batch:
    post:
      operationId: createLinks
      parameters: [{ $ref: "#/components/parameters/Prefer" }]
      tags: [links]
      summary: Make up to 1,000 links
      description: >-
        Each gets the result that it would get alone. The body may have 4 MiB. Hashing is slow, so a batch may have at
        most 25 different passwords.
      security: *keyed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [links]
              properties:
                links: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/NewLink" } }
                dry_run: { type: boolean, description: "Check each link against what is stored, and store nothing. A hash link or an owned link that would be new has an empty code and short_url, and a random code is only an example." }
      responses:
        "200":
          description: A result for each link, in order.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results:
                    type: array
                    items:
                      type: object
                      required: [status]
                      properties:
                        status: { type: integer }
                        link: { $ref: "#/components/schemas/CreatedLink" }
                        detail: { type: string, description: Why there is no link. }
                        code: { type: string, description: "With detail, as in a Problem." }
                        field: { type: string, description: "With detail, as in a Problem." }
        "400": { $ref: "#/components/responses/BadRequest" }
        "413": { $ref: "#/components/responses/TooLarge" }
        <<: *keyedErrors
  /api/v1/links/{code}:
    parameters: [{ $ref: "#/components/parameters/Code" }, { $ref: "#/components/parameters/Domain" }]
    get:
      operationId: getLink
      tags: [links]
      summary: One of the caller's links or, for an admin or a moderator, any link
      description: >-
        A deleted link gives its owner 410, unless the request has deleted=true. Admins and moderators can read other
        owners' deleted links.
      security: *keyed
      parameters: [{ $ref: "#/components/parameters/Deleted" }]
      responses:
        "200": { description: The link., headers: *etag, content: *link }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        <<: *keyedErrors
    patch:
      operationId: editLink
      parameters: [{ $ref: "#/components/parameters/Prefer" }, { $ref: "#/components/parameters/IfMatch" }]
      tags: [links]
      summary: Edit a named link
      security: *keyed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: A field that is left out stays as it is. Null clears it.
              properties: &settings
                url: { type: string }
                title: { type: string, nullable: true, description: Up to 2048 bytes. }
                tags: { type: array, nullable: true, maxItems: 10, items: { type: string }, description: "Each has up to 64 bytes, and matches in any letter case." }
                starts_at:
                  type: string
                  format: date-time
                  nullable: true
                  description: >-
                    Until then a visitor gets 403, and a page that says when the link starts. It must be before
                    expires_at.
                expires_at:
                  type: string
                  format: date-time
                  nullable: true
                  description: >-
                    From then on the link has ended. A time in the past ends it at once.
                purge_at:
                  type: string
                  format: date-time
                  nullable: true
                  description: >-
                    When the link's data and statistics go. It needs an expires_at that is no later. An edit can't move it
                    into the past. A link that is taken down is not purged until it is put back.
                expired_url: { type: string, nullable: true, description: Where the link leads after its expiry or its last visit. }
                card:
                  nullable: true
                  allOf: [{ $ref: "#/components/schemas/Card" }]
                  description: It is replaced whole. One with nothing in it is none.
                track_conversions:
                  type: boolean
                  nullable: true
                  description: >-
                    Each counted visit adds sl_id and its click's ID to the destination's query, for POST /api/v1/conversions.
                    Such a redirect is never cached.
                forward_query:
                  type: boolean
                  nullable: true
                  description: >-
                    The visitor's query is added to the destination's, also for a rule's URL and expired_url. A parameter
                    replaces any of the same name, and is copied as it is, except that bytes which a header can't carry
                    are percent-encoded. A result of over 48 KiB gives 414. A + at the very end asks for the preview, so
                    write a final space as %20 and a final plus sign as %2B.
                rules:
                  type: array
                  nullable: true
                  maxItems: 20
                  items: { $ref: "#/components/schemas/Rule" }
                  description: >-
                    The first that matches a visitor gives the destination, and otherwise url does. They may have 64 KiB
                    together. Clients may never cache the redirect of a link with rules, though one that they cached
                    earlier lasts for --redirect-max-age.
                max_visits:
                  type: integer
                  format: int64
                  minimum: 1
                  nullable: true
                  description: >-
                    How many visitors get the destination. Visits count only while the link has a limit, and raising it
                    lets more in. A visit waits up to 4 s for the table. A phone app's own HTTP client gets in by posting
                    visit=1 to the short URL.
                password: { type: string, nullable: true, writeOnly: true, description: Up to 72 bytes. Spaces at its ends are dropped. }
                password_hash: { type: string, description: "For imports: a bcrypt hash, with a cost of up to 12." }
                visits: { type: integer, minimum: 0, description: "For imports: how many of max_visits are used. An edit never lowers it." }
      responses:
        "200": { description: The link as it now is., headers: *etag, content: *link }
        "202": { $ref: "#/components/responses/Unpublished" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Gone" }
        "412": { $ref: "#/components/responses/Changed" }
        <<: *keyedErrors
    delete:
      operationId: deleteLink
      tags: [links]
      summary: Delete a named link, or erase a link
      description: Its code answers 410, and is never given to another link.
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/IfMatch" }
        - name: erase
          in: query
          description: >-
            Also remove its URL, title, external_id and statistics, even if it is deleted already. Only an admin erases
            a link that is taken down, or a hash link, which then stays taken down.
          schema: { type: boolean, default: false }
      responses:
        "202": { $ref: "#/components/responses/Unpublished" }
        "204": { description: It is deleted or erased. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "412": { $ref: "#/components/responses/Changed" }
        <<: *keyedErrors
  /api/v1/links/{code}/restore:
    parameters: [{ $ref: "#/components/parameters/Code" }, { $ref: "#/components/parameters/Domain" }]
    post:
      operationId: restoreLink
      tags: [links]
      summary: Undo the delete of a named link
      description: It undoes no erasure or purge, which give 410. A link that is taken down stays so.
      security: *keyed
      parameters: [{ $ref: "#/components/parameters/IfMatch" }]
      responses:
        "200": { description: The link as it now is., headers: *etag, content: *link }
        "202": { $ref: "#/components/responses/Unpublished" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Gone" }
        "412": { $ref: "#/components/responses/Changed" }
        <<: *keyedErrors
  /api/v1/links/{code}/stats:
    parameters: [{ $ref: "#/components/parameters/Code" }, { $ref: "#/components/parameters/Domain" }]
    get:
      operationId: getStats
      tags: [links]
      summary: A link's clicks
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/Deleted" }
        - { $ref: "#/components/parameters/StatsFrom" }
        - { $ref: "#/components/parameters/StatsTo" }
        - { $ref: "#/components/parameters/StatsZone" }
      responses:
        "200":
          description: The statistics.
          content: { application/json: { schema: { $ref: "#/components/schemas/Stats" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        <<: *keyedErrors
  /api/v1/links/{code}/history:
    parameters: [{ $ref: "#/components/parameters/Code" }, { $ref: "#/components/parameters/Domain" }]
    get:
      operationId: getHistory
      tags: [links]
      summary: A link's versions, newest first
      security: *keyed
      description: >-
        The latest 100, and the earlier ones that are evidence. A deleted link has them too. An erased or purged one has
        none. A request that changes nothing makes no version. A version that has once been kept as evidence lasts as long
        as the link.
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100, default: 100 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A part of the history.
          content:
            application/json:
              schema:
                type: object
                required: [versions]
                properties:
                  versions: { type: array, items: { $ref: "#/components/schemas/Version" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        <<: *keyedErrors
  /api/v1/stats:
    get:
      operationId: getOwnerStats
      tags: [links]
      summary: The clicks of all an owner's links
      description: A key that is limited to some domains gets the totals of those.
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/StatsOwner" }
        - { $ref: "#/components/parameters/StatsFrom" }
        - { $ref: "#/components/parameters/StatsTo" }
        - { $ref: "#/components/parameters/StatsZone" }
      responses:
        "200":
          description: The statistics.
          content: { application/json: { schema: { $ref: "#/components/schemas/Stats" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        <<: *keyedErrors
  /api/v1/analytics:
    get:
      operationId: getAnalytics
      tags: [links]
      summary: The figures of any clicks, in all and by one thing
      description: >-
        A click must meet every filter. A row's key can be given as the filter of that name, even if it is empty. An erased
        link's clicks are in every figure, but in no row by link, and their referrers are (other). With no range and no filter
        on a click's own details, clicks include the imported ones. A query may take 8 s, and 2 GiB in ClickHouse or 256 MiB in
        a data folder.
      security: *keyed
      parameters:
        - name: group_by
          in: query
          description: Times come in their order, and others by clicks. A group with no click has no row. Without this there is only the total.
          schema: { type: string, enum: ["", hour, day, month, link, tag, domain, rule, source, referrer, country, browser, device, system] }
        - { name: conversion, in: query, description: Count only the conversions of this name., schema: { type: string } }
        - { name: limit, in: query, description: "By default 100, or 1000 for times.", schema: { type: integer, minimum: 1, maximum: 1000 } }
        - { $ref: "#/components/parameters/Cursor" }
        - &format
          name: format
          in: query
          description: With csv, a file of every row, so with no limit and no cursor. One of groups has up to 100,000.
          schema: { type: string, enum: [json, csv] }
        - &clickOwner
          name: owner
          in: query
          description: The key's own by default. An admin or a moderator may name another or, except with tags, * for all.
          schema: { type: string }
        - &clickCode { name: code, in: query, description: "One link, even a deleted one.", schema: { type: string } }
        - &clickDomain { name: domain, in: query, description: "The short link's domain. The default one is default, or empty.", schema: { type: string } }
        - { $ref: "#/components/parameters/ExternalID" }
        - &clickTag { name: tag, in: query, description: One that the link had at the click., schema: { type: string } }
        - &clickRule { name: rule, in: query, description: "The rule that chose the destination, from 1, or 0 for the link's own URL.", schema: { type: integer } }
        - &clickSource { name: source, in: query, schema: { type: string, enum: [link, qr] } }
        - &clickReferrer { name: referrer, in: query, description: "A host, or empty for direct visits.", schema: { type: string } }
        - &clickCountry { name: country, in: query, schema: { type: string } }
        - &clickBrowser { name: browser, in: query, schema: { type: string } }
        - &clickDevice { name: device, in: query, schema: { type: string } }
        - &clickSystem { name: system, in: query, schema: { type: string } }
        - { $ref: "#/components/parameters/StatsFrom" }
        - { $ref: "#/components/parameters/StatsTo" }
        - { $ref: "#/components/parameters/StatsZone" }
      responses:
        "200":
          description: The figures.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Analytics" } }
            text/csv: {}
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        <<: *keyedErrors
  /api/v1/clicks:
    get:
      operationId: listClicks
      tags: [links]
      summary: The clicks themselves, newest first
      description: Those of erased links are left out. If a file can't be finished, its connection is cut.
      security: *keyed
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - { $ref: "#/components/parameters/Cursor" }
        - *format
        - *clickOwner
        - *clickCode
        - *clickDomain
        - { $ref: "#/components/parameters/ExternalID" }
        - *clickTag
        - *clickRule
        - *clickSource
        - *clickReferrer
        - *clickCountry
        - *clickBrowser
        - *clickDevice
        - *clickSystem
        - { $ref: "#/components/parameters/StatsFrom" }
        - { $ref: "#/components/parameters/StatsTo" }
        - { $ref: "#/components/parameters/StatsZone" }
      responses:
        "200":
          description: A part of the list. It may be short, even empty, before the last.
          content:
            application/json: { schema: { $ref: "#/components/schemas/ClickPage" } }
            text/csv: {}
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        <<: *keyedErrors
  /api/v1/conversions:
    post:
      operationId: reportConversion
      tags: [links]
      summary: Report something that followed from a click
      description: >-
        It counts for its click, and so at that click's time. The answer doesn't wait for the click to be found: one that is
        not on a link of the key's owner is never counted. It is safe to repeat.
      security: *keyed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [click_id, id, name]
              properties:
                click_id: { type: string, description: The sl_id that a link with track_conversions gave the visitor. }
                id: { type: string, maxLength: 256, description: "Your own, such as an order's number. The first report of an id counts, and only its hash is kept." }
                name: { type: string, maxLength: 64, example: signup }
                value: { type: integer, format: int64, minimum: 0, maximum: 1000000000000, description: "In your own unit, such as cents." }
      responses:
        "202": { description: The log has it. }
        <<: *keyedErrors
  /api/v1/tags:
    get:
      operationId: listTags
      tags: [links]
      summary: An owner's tags, with their clicks
      description: A tag is listed exactly while a link that is not deleted has it.
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/StatsOwner" }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A page, with the tag that was first used last at its top. It may be short or empty before the last.
          content:
            application/json:
              schema:
                type: object
                required: [tags]
                properties:
                  tags:
                    type: array
                    items:
                      type: object
                      required: [tag, clicks, bot_clicks]
                      properties: { tag: { type: string }, clicks: { type: integer }, bot_clicks: { type: integer } }
                  next_cursor: { type: string }
        "400": { $ref: "#/components/responses/BadRequest" }
        <<: *keyedErrors
  /api/v1/tags/{tag}/stats:
    get:
      operationId: getTagStats
      tags: [links]
      summary: The clicks that an owner's links had while they carried a tag
      security: *keyed
      parameters:
        - { name: tag, in: path, required: true, description: In any letter case., schema: { type: string } }
        - { $ref: "#/components/parameters/StatsOwner" }
        - { $ref: "#/components/parameters/StatsFrom" }
        - { $ref: "#/components/parameters/StatsTo" }
        - { $ref: "#/components/parameters/StatsZone" }
      responses:
        "200":
          description: The statistics, which are empty for a tag with no click.
          content: { application/json: { schema: { $ref: "#/components/schemas/Stats" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        <<: *keyedErrors
  /api/v1/export:
    get:
      operationId: exportLinks
      tags: [links]
      summary: Every link that the caller can reach
      description: >-
        For an admin this scans the table, and includes hash links, deleted links and erased ones. A reader's export has
        asterisks in place of each password's hash. While the analytics store is down, or is behind for a filter, this gives
        503 and never a part.
      security: *keyed
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
        - { $ref: "#/components/parameters/Cursor" }
        - { $ref: "#/components/parameters/Owner" }
        - { $ref: "#/components/parameters/Search" }
        - { $ref: "#/components/parameters/TagFilter" }
        - { $ref: "#/components/parameters/DomainFilter" }
        - { $ref: "#/components/parameters/HostFilter" }
        - { $ref: "#/components/parameters/ExternalID" }
        - { $ref: "#/components/parameters/Since" }
        - { $ref: "#/components/parameters/Until" }
        - { $ref: "#/components/parameters/DeletedFilter" }
        - name: skip_unreadable
          in: query
          description: Without this, a page that has an unreadable link gets 500. With it, the field unreadable names that link.
          schema: { type: boolean }
        - name: format
          in: query
          description: With csv, the whole file that the command export writes, so with no limit, cursor or skip_unreadable.
          schema: { type: string, enum: [json, csv] }
      responses:
        "200":
          description: A part of the list, as in GET /links, or the file. If a file fails midway, its connection is cut.
          content:
            application/json: { schema: { $ref: "#/components/schemas/LinkPage" } }
            text/csv: {}
        "400": { $ref: "#/components/responses/BadRequest" }
        <<: *keyedErrors
  /api/v1/import-plan:
    post:
      operationId: planImport
      tags: [links]
      summary: Read a file of links, and store nothing
      description: >-
        It reads what the command import does, and its parameters are that command's flags. Send the rows' links to POST /batch.
        The file may have 4 MiB and 20,000 links, and unpack to 64 MiB. A column is named by its header or as "column 3", and
        "-" reads none.
      security: *keyed
      parameters:
        - { name: domain, in: query, description: An added domain for the links whose own the server lacks., schema: { type: string } }
        - { name: url_column, in: query, schema: { type: string } }
        - { name: code_column, in: query, schema: { type: string } }
        - { name: extra_codes_column, in: query, schema: { type: string } }
        - { name: domain_column, in: query, schema: { type: string } }
        - { name: title_column, in: query, schema: { type: string } }
        - { name: tags_column, in: query, schema: { type: string } }
        - { name: created_column, in: query, schema: { type: string } }
        - { name: starts_column, in: query, schema: { type: string } }
        - { name: expires_column, in: query, schema: { type: string } }
        - { name: clicks_column, in: query, schema: { type: string } }
        - { name: max_visits_column, in: query, schema: { type: string } }
        - { name: password_column, in: query, schema: { type: string } }
        - { name: disabled_column, in: query, schema: { type: string } }
        - { name: enabled_column, in: query, schema: { type: string } }
        - { name: external_id_column, in: query, schema: { type: string } }
        - { name: ignore_columns, in: query, description: "Those to leave unread, with commas between them.", schema: { type: string } }
        - { name: date_order, in: query, schema: { type: string, enum: [dmy, mdy, ymd] } }
        - { name: encoding, in: query, description: "Such as windows-1252, if it is not UTF-8.", schema: { type: string } }
        - { name: sheet, in: query, schema: { type: string } }
        - { name: list, in: query, description: Take each line as one URL., schema: { type: boolean } }
        - { name: any_case, in: query, description: By default as in the file's product., schema: { type: boolean } }
        - { name: forward_query, in: query, description: By default as in the file's product., schema: { type: boolean } }
      requestBody:
        required: true
        content: { application/octet-stream: { schema: { type: string, format: binary } } }
      responses:
        "200":
          description: How the file is read. There are rows only if there is no problem.
          content:
            application/json:
              schema:
                type: object
                required: [remarks, columns, problems, rows]
                properties:
                  remarks: { type: array, items: { type: string } }
                  columns:
                    type: array
                    items:
                      type: object
                      required: [name]
                      properties:
                        name: { type: string }
                        example: { type: string }
                        meaning: { type: string, description: Left out if the column is not read. }
                        option: { type: string, description: "The parameter that gives a column this meaning, if any does." }
                  problems:
                    type: array
                    items:
                      type: object
                      required: [detail]
                      properties: &importProblem
                        detail: { type: string }
                        fixes:
                          type: array
                          description: Each has the parameters that would settle the problem.
                          items:
                            type: object
                            required: [effect, options]
                            properties: { effect: { type: string }, options: { type: object, additionalProperties: { type: string } } }
                  rows:
                    type: array
                    description: Each has a link, or else a detail that says why not.
                    items:
                      type: object
                      required: [line]
                      properties:
                        line: { type: integer }
                        link: { type: object, description: "As in POST /batch, which checks it." }
                        uncoded: { type: boolean, description: The file gave the link no code. }
                        repeat: { type: boolean, description: An earlier row has the very same link. }
                        moved_from: { type: string, description: "The link's host in the file, if the server lacks that domain." }
                        warnings: { type: array, items: { type: string } }
                        <<: *importProblem
        "413": { $ref: "#/components/responses/TooLarge" }
        <<: *keyedErrors
  /api/v1/domains:
    get:
      operationId: listDomains
      tags: [domains]
      summary: The added domains that are shared, or the workspace's own
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/Workspace" }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A part of the list, by host. The default domain comes first if it has settings.
          content:
            application/json:
              schema:
                type: object
                required: [domains]
                properties:
                  domains: { type: array, items: { $ref: "#/components/schemas/Domain" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        <<: *keyedErrors
  /api/v1/domains/{host}:
    parameters:
      - { name: host, in: path, required: true, description: "A host name, or default.", schema: { type: string } }
    get:
      operationId: getDomain
      tags: [domains]
      summary: A domain's settings
      security: *keyed
      responses:
        "200":
          description: The domain.
          headers: *etag
          content: &domain { application/json: { schema: { $ref: "#/components/schemas/Domain" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
    put:
      operationId: putDomain
      tags: [domains]
      summary: Add a domain, or replace all its settings. A manager may replace those of the workspace's own.
      description: >-
        The three redirects are always 302, and are never cached. A takedown, a block, an outage, a preview, a JSON lookup
        and a QR code keep their own status. International names are compared in Punycode.
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/IfMatch" }
        - { name: If-None-Match, in: header, description: "With *, a domain that exists gives 412.", schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                workspace:
                  type: string
                  nullable: true
                  description: >-
                    The only workspace that sees and uses the domain. Null makes it shared. If this is left out it stays
                    as it is, even through the domain's removal. Links that other workspaces have there go on working,
                    but only an admin can change them.
                root_url:
                  type: string
                  nullable: true
                  description: >-
                    Where / leads. Without it, the default domain shows the home page, and an added one treats / as an
                    unknown code.
                not_found_url: { type: string, nullable: true, description: Where an unknown code leads. }
                gone_url:
                  type: string
                  nullable: true
                  description: >-
                    Where a link leads that is deleted or erased, or that is expired or used up and has no expired_url.
                code_length: &codeLength
                  type: integer
                  minimum: 5
                  maximum: 22
                  nullable: true
                  description: Of its new owned and random codes. Null is for the deployment's.
                well_known:
                  type: object
                  nullable: true
                  additionalProperties: {}
                  description: >-
                    Up to 20 files under /.well-known/, by name, of 128 KiB together. Each is a string, or the JSON that
                    it is to hold.
      responses:
        "200": { description: Its settings are replaced., headers: *etag, content: *domain }
        "201": { description: It is added., headers: *etag, content: *domain }
        "202": &domainUnpublished { description: "It is saved, but other services may take 10 seconds to learn of it.", content: *domain }
        "400": { $ref: "#/components/responses/BadRequest" }
        "409": { $ref: "#/components/responses/Conflict" }
        "412": { $ref: "#/components/responses/Changed" }
        <<: *keyedErrors
    delete:
      operationId: removeDomain
      tags: [domains]
      summary: Remove a domain. For admins.
      description: Its links are kept, and give 404 until it is added again. The default domain loses only its settings.
      security: *keyed
      parameters: [{ $ref: "#/components/parameters/IfMatch" }]
      responses:
        "202": *domainUnpublished
        "204": { description: It is removed. }
        "404": { $ref: "#/components/responses/NotFound" }
        "412": { $ref: "#/components/responses/Changed" }
        <<: *keyedErrors
  /api/v1/takedowns:
    get:
      operationId: listTakedowns
      tags: [admin]
      summary: The links that are taken down
      security: *keyed
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: They are sorted by domain and code.
          content:
            application/json:
              schema:
                type: object
                required: [codes, takedowns]
                properties:
                  codes:
                    type: array
                    items: { type: string }
                    description: Those of the default domain. It has them all, unless limit or cursor is given.
                  takedowns: { type: array, items: { $ref: "#/components/schemas/Takedown" } }
                  next_cursor: { type: string, description: Left out of the last page. }
                  <<: &warnings
                    warnings: { type: array, items: { $ref: "#/components/schemas/Warning" }, description: Left out if there are none. }
                    warning: { type: string, description: The sentences of the warnings together. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: *keyedErrors
  /api/v1/takedowns/{code}:
    parameters: [{ $ref: "#/components/parameters/Code" }, { $ref: "#/components/parameters/Domain" }]
    put:
      operationId: takeDown
      tags: [admin]
      summary: Take any link down
      description: >-
        That covers each spelling of an alias, and only an admin's import can give one of those to a new link. So that no
        link is left up by a slip, an unknown parameter is ignored, unless the deployment has added domains and the
        request names none.
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/IfMatch" }
        - { name: reason, in: query, description: In place of the body's., schema: { type: string } }
      requestBody:
        description: A reason replaces an earlier one. The link's owner can read it.
        content: { application/json: { schema: { $ref: "#/components/schemas/Reason" } } }
      responses: &takedownResponses
        "400": { $ref: "#/components/responses/BadRequest" }
        "202": { $ref: "#/components/responses/Unpublished" }
        "204": { description: "Done, and the edges are told." }
        "404": { $ref: "#/components/responses/NotFound" }
        "412": { $ref: "#/components/responses/Changed" }
        <<: *keyedErrors
    delete:
      operationId: putBack
      tags: [admin]
      summary: Undo a takedown
      description: An erased hash link can't be put back.
      security: *keyed
      parameters: [{ $ref: "#/components/parameters/IfMatch" }]
      responses:
        <<: *takedownResponses
        "409": { $ref: "#/components/responses/Conflict" }
  /api/v1/blocks:
    get:
      operationId: listBlocks
      tags: [moderation]
      summary: The blocks in force, by pattern
      security: *keyed
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
        - { $ref: "#/components/parameters/Cursor" }
        - { name: pattern, in: query, description: List only the block with this pattern., schema: { type: string } }
      responses:
        "200":
          description: A part of the list. The hosts in the file of --blocklist are not in it.
          content:
            application/json:
              schema:
                type: object
                required: [blocks]
                properties:
                  blocks: { type: array, items: { $ref: "#/components/schemas/Block" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: *keyedErrors
    put:
      operationId: block
      tags: [moderation]
      summary: Block a host, the start of a URL, or an owner
      description: |
        A pattern may have 512 bytes, and a deployment 10,000 blocks. Write an & in a pattern as %26.

        - The scheme and the port are ignored, so HTTPS://Bad.example/, *.bad.example and hxxps://bad[.]example are one
          pattern. The answer shows its normal form.
        - A path covers each URL on that host or a subdomain whose path and query start like it, in that letter case.
        - It also covers the other spellings that servers take for that path. Escapes are decoded, a backslash counts as a
          slash, a run of slashes as one, and + as a space. The path is also tried with its .. followed and its
          ;parameters left out.
      security: *keyed
      parameters: &blockPattern
        - name: pattern
          in: query
          required: true
          description: Such as bad.example, which covers its subdomains; files.example/bad/; or owner:NAME.
          schema: { type: string }
      responses:
        "200":
          description: It was blocked already.
          content: &block { application/json: { schema: { $ref: "#/components/schemas/Block" } } }
        "201": { description: It is blocked., content: *block }
        "202": &blockUnpublished { description: "It is saved, but other services may take 10 seconds to learn of it.", content: *block }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: *keyedErrors
    delete:
      operationId: unblock
      tags: [moderation]
      summary: Lift a block
      security: *keyed
      parameters: *blockPattern
      responses:
        "202": *blockUnpublished
        "204": { description: It is lifted. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
  /api/v1/reports:
    get:
      operationId: listReports
      tags: [moderation]
      summary: The links that visitors have reported, from the one that has waited longest
      description: >-
        A takedown, an erasure or a purge removes a link's reports, but a block doesn't. A report that arrived during an
        erasure can stay for 10 minutes, or a minute in a data folder.
      security: *keyed
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 50 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A part of the queue. It may be short before the last.
          content:
            application/json:
              schema:
                type: object
                required: [reports]
                properties:
                  reports: { type: array, items: { $ref: "#/components/schemas/ReportedLink" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: *keyedErrors
  /api/v1/reports/{code}:
    parameters: [{ $ref: "#/components/parameters/Code" }, { $ref: "#/components/parameters/Domain" }]
    delete:
      operationId: dismissReports
      tags: [moderation]
      summary: Take a link out of the queue, and leave it as it is
      security: *keyed
      parameters: [{ $ref: "#/components/parameters/IfMatch" }]
      responses:
        "204": { description: It has no reports now. }
        "412": { $ref: "#/components/responses/Changed" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
  /api/v1/audit:
    get:
      operationId: listAudit
      tags: [admin]
      summary: Who did what in the last 400 days, newest first
      security: *keyed
      description: >-
        On DynamoDB an entry may take a moment to show here. A request that only repeated an earlier one has an entry too.
        An export has one for its first page, and then one a minute. An export, a backup or a dismissal of reports gets
        503 if its entry can't be stored, and that entry is not in the log. A workspace's list has what was done to its
        links, keys, members, webhooks, domains and settings, by anyone.
      parameters:
        - { name: key, in: query, description: "A part of the name of who did it, in any letter case.", schema: { type: string } }
        - { name: action, in: query, description: "An action, or a kind of thing such as link.", schema: { type: string } }
        - { name: subject, in: query, description: "A part of the subject, the host or the link's domain/code.", schema: { type: string } }
        - { $ref: "#/components/parameters/Workspace" }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A part of the list. It may be short, even empty, before the last.
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  entries: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: *keyedErrors
  /api/v1/keys:
    get:
      operationId: listKeys
      tags: [admin]
      summary: The API keys, without their tokens
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/Workspace" }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A part of the list, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys: { type: array, items: { $ref: "#/components/schemas/Key" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        <<: *keyedErrors
    post:
      operationId: createKey
      tags: [admin]
      summary: Make an API key
      description: >-
        The name of a key that is revoked or has expired can be used again. With the same owner, the new key has the old
        one's links. A manager makes keys for its own workspace, with the role reader, user or manager, that expire no later
        than its own. Their names are the workspace's own, and admins, history and the audit list have them as
        WORKSPACE/NAME. A workspace may use 1,000 names each for keys, members and webhooks. It may change those and its
        domains 300 times at once, and then once a minute. Each KiB of a change counts as one more. A revocation or a
        removal is never refused for this.
      security: *keyed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9.@-]{0,63}$", description: It is kept in lower case. }
                secret:
                  type: string
                  pattern: "^[A-Za-z0-9]{26,64}$"
                  description: >-
                    The token's random part, from a secure generator. By default the server makes it. With it the request is
                    safe to repeat, and a repeat gets the same key and token.
                role: { $ref: "#/components/schemas/Role" }
                owner: { type: string, description: "Its workspace. By default a manager's own, or else one with the key's name." }
                expires_at: { type: string, format: date-time, nullable: true }
                domains: { type: array, minItems: 1, items: { type: string }, description: "For a user or a reader, the only domains that it reaches. The default one is called default. A key with one needn't name it in its requests." }
      responses:
        "410": { $ref: "#/components/responses/Erased" }
        "201":
          description: The key. Its token is never shown again.
          content: &key { application/json: { schema: { $ref: "#/components/schemas/Key" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: *keyedErrors
  /api/v1/keys/{name}:
    delete:
      operationId: revokeKey
      tags: [admin]
      summary: Revoke an API key. Its links go on working.
      security: *keyed
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
        - { $ref: "#/components/parameters/IfMatch" }
      responses:
        "412": { $ref: "#/components/responses/Changed" }
        "202": { description: "It is revoked, but other services may take 10 seconds to learn of it.", content: *key }
        "204": { description: It is revoked. }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: *keyedErrors
  /api/v1/events:
    get:
      operationId: listEvents
      tags: [events]
      summary: The next events of the log, which keeps 7 days of links' changes and clicks
      description: >-
        It answers at once, and with no events if there is nothing new. An event may come twice, with the same id. A page
        also ends at 2 MiB, or after about a second of work. If one of the log's partitions is down, the events of the
        others still come, and its own follow when it is back. A corrupt record is skipped. A cursor works on every manage
        process, and gets 400 if it is damaged or from a deployment with another number of partitions. After a 503, try
        the same cursor again. Each event about a link costs a consistent read of the table, to see whether the link is
        erased. A manager gets its own workspace's events, with cursors that are encrypted under the deployment's secret.
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/Workspace" }
        - $ref: "#/components/parameters/DomainFilter"
        - $ref: "#/components/parameters/Cursor"
        - name: since
          in: query
          description: Where to start if there is no cursor. It is now, a day in UTC or an RFC 3339 time. By default, the oldest event.
          schema: { type: string }
        - name: type
          in: query
          description: Only events of these types. The next_cursor passes the others, so give the same with each page.
          explode: false
          schema: { type: array, items: { type: string, enum: [link.created, link.updated, link.deleted, clicks] } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
      responses:
        "200":
          description: A page. It may be short, even empty, while there are more.
          content: { application/json: { schema: { $ref: "#/components/schemas/EventPage" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410":
          description: >-
            Events after the cursor may be gone, because they were too old to keep, the topic was made anew, or a data
            folder was restored. An old cursor still works if no event after it was dropped.
          content: { application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }, text/html: {} }
        <<: *keyedErrors
  /api/v1/webhooks:
    get:
      operationId: listWebhooks
      tags: [events]
      summary: The webhooks and how their deliveries stand, without their secrets
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/Workspace" }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A part of the list, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [webhooks]
                properties:
                  webhooks: { type: array, items: { $ref: "#/components/schemas/Webhook" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: *keyedErrors
    post:
      operationId: createWebhook
      tags: [events]
      summary: Have the events posted to a URL
      description: |
        Each delivery's body is an object whose field events is a list of Event. It is signed as Standard Webhooks says, in
        the headers webhook-id, webhook-timestamp and webhook-signature. A workspace may have 10 webhooks, and 20 more may
        have no owner.

        - A delivery has up to 500 events and about 512 KiB, and half as much after a 413.
        - It is sent until the receiver answers with 2xx within 15 s. A redirect is a failure too. The wait between tries
          doubles up to a minute, and a Retry-After in seconds is honoured up to a minute. A 410 pauses the webhook.
        - A repeat has the same webhook-id. After a restart the events may be cut into other deliveries, so drop repeats
          by each event's id.
        - One writer delivers all webhooks, and looks for new events at least once a second. If it dies, another takes
          over in about 10 s.
      security: *keyed
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewWebhook" } } }
      responses:
        "201":
          description: The webhook. Its secret is shown again only to a repeat of this request with the same id.
          content: &webhook { application/json: { schema: { $ref: "#/components/schemas/Webhook" } } }
        "200": { description: "The webhook that has this id, URL and types already, with its secret.", content: *webhook }
        "410": { $ref: "#/components/responses/Erased" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: *keyedErrors
  /api/v1/webhooks/{id}:
    delete:
      operationId: deleteWebhook
      tags: [events]
      summary: Delete a webhook
      security: *keyed
      parameters:
        - { $ref: "#/components/parameters/IfMatch" }
        - &webhookID { name: id, in: path, required: true, schema: { type: string } }
        - &webhookOwner { name: owner, in: query, description: An admin needs it for a workspace's webhook whose id was chosen., schema: { type: string } }
      responses:
        "204": { description: It is deleted. A batch that is under way may still arrive. }
        "412": { $ref: "#/components/responses/Changed" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
  /api/v1/webhooks/{id}/resume:
    post:
      operationId: resumeWebhook
      tags: [events]
      summary: Let a paused webhook go on from where it stopped
      security: *keyed
      parameters: [*webhookID, *webhookOwner]
      responses:
        "204": { description: It is not paused. }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
  /api/v1/workspaces:
    get:
      operationId: listWorkspaces
      tags: [workspaces]
      summary: The workspaces that the caller reaches, by ID
      description: An owner that has only imported links is not listed, though the other routes know it.
      security: *keyed
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A part of the list.
          content:
            application/json:
              schema:
                type: object
                required: [workspaces]
                properties:
                  workspaces: { type: array, items: { $ref: "#/components/schemas/Workspace" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        <<: *keyedErrors
  /api/v1/workspaces/{id}:
    parameters:
      - &workspaceID { name: id, in: path, required: true, description: The owner of its links and keys., schema: { type: string } }
    get:
      operationId: getWorkspace
      tags: [workspaces]
      summary: A workspace's settings, or how far its erasure has come
      security: *keyed
      responses:
        "200":
          description: The workspace.
          headers: *etag
          content: &workspace { application/json: { schema: { $ref: "#/components/schemas/Workspace" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
    put:
      operationId: putWorkspace
      tags: [workspaces]
      summary: Make a workspace, or replace all its settings. For admins.
      description: A deployment may have 10,000 that are not erased.
      security: *keyed
      parameters: [{ $ref: "#/components/parameters/IfMatch" }]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: &workspaceSettings
                name: { type: string, maxLength: 200 }
                max_links_per_day:
                  type: integer
                  format: int64
                  minimum: 1
                  nullable: true
                  description: >-
                    For a day in UTC. Null is no limit. Past it a create gets 429, and so does a repeat. It needs the
                    analytics store, and holds for an admin's creates too, unless they have a created_at. Nobody else may
                    then give one.
                suspended:
                  type: boolean
                  description: >-
                    Its keys and people can then read but change nothing, and nobody can make a link for it. Its links and
                    webhooks go on working.
      responses:
        "200": { description: Its settings are replaced., headers: *etag, content: *workspace }
        "201": { description: It is new., headers: *etag, content: *workspace }
        "202": { description: "It is saved, but other services may take 10 seconds to learn of it.", content: *workspace }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Erased" }
        "412": { $ref: "#/components/responses/Changed" }
        "501": { $ref: "#/components/responses/NoAnalytics" }
        <<: *keyedErrors
    delete:
      operationId: eraseWorkspace
      tags: [workspaces]
      summary: Erase a workspace for good. For admins.
      description: >-
        Its keys, people, webhooks and links stop at once. The writer then erases its links, even those that are taken
        down, its statistics and its own audit list, and removes its domains. That takes at least 20 s. Its ID and its codes
        are never used again.
      security: *keyed
      parameters:
        - { name: erase, in: query, required: true, schema: { type: boolean, enum: [true] } }
      responses:
        "202": { description: The erasure has begun., content: *workspace }
        "409": { $ref: "#/components/responses/Conflict" }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
  /api/v1/workspaces/{id}/usage:
    get:
      operationId: workspaceUsage
      tags: [workspaces]
      summary: The links that a workspace has made and the clicks that it has had, in all and by day
      description: >-
        A link counts once, on the day of its created_at, even if it has been erased since. A hash link is nobody's.
        Clicks are those by people, without imported ones. A key that is limited to some domains gets the figures of those.
      security: *keyed
      parameters:
        - *workspaceID
        - { $ref: "#/components/parameters/StatsFrom" }
        - { $ref: "#/components/parameters/StatsTo" }
        - { $ref: "#/components/parameters/StatsZone" }
      responses:
        "200":
          description: The usage. With no from and to, it is that of all time.
          content: { application/json: { schema: { $ref: "#/components/schemas/Usage" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Erased" }
        "501": { $ref: "#/components/responses/NoAnalytics" }
        <<: *keyedErrors
  /api/v1/workspaces/{id}/members:
    get:
      operationId: listMembers
      tags: [workspaces]
      summary: A workspace's members
      security: *keyed
      parameters:
        - *workspaceID
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
        - { $ref: "#/components/parameters/Cursor" }
      responses:
        "200":
          description: A part of the list.
          content:
            application/json:
              schema:
                type: object
                required: [members]
                properties:
                  members: { type: array, items: { $ref: "#/components/schemas/Member" } }
                  next_cursor: { type: string, description: Left out of the last page. }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
  /api/v1/workspaces/{id}/members/{who}:
    parameters:
      - *workspaceID
      - name: who
        in: path
        required: true
        description: >-
          An e-mail address in ASCII, in any letter case. Or group:NAME, for everyone whose claim groups has exactly that
          name. A person who matches several members has the highest of their roles.
        schema: { type: string }
    put:
      operationId: putMember
      tags: [workspaces]
      summary: Add a member, or give one another role
      description: A manager's key that expires may not, since the member would outlast it.
      parameters:
        - { name: If-Match, in: header, description: "With *, nobody is added who is not a member.", schema: { type: string } }
      security: *keyed
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [role], properties: { role: &memberRole { type: string, enum: [reader, user, manager] } } }
      responses:
        "200":
          description: The member has this role.
          content: &member { application/json: { schema: { $ref: "#/components/schemas/Member" } } }
        "201": { description: The member is added., content: *member }
        "412": { $ref: "#/components/responses/Changed" }
        "202": &memberUnpublished { description: "It is saved, but other services may take 10 seconds to learn of it.", content: *member }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Erased" }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
    delete:
      operationId: removeMember
      tags: [workspaces]
      summary: Remove a member, from their open sessions too. The keys that they made stay.
      security: *keyed
      responses:
        "202": *memberUnpublished
        "204": { description: The member is removed. }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
  /api/v1/backup:
    get:
      operationId: backUp
      tags: [admin]
      summary: A backup of the data folder, with its secret
      description: >-
        It holds the file `admin-key` only if that is the key that asks for it. A folder that is restored from any other
        backup makes a new admin key.
      security: *keyed
      responses:
        "200": { description: A zip file., content: { application/zip: *bytes, application/octet-stream: *bytes } }
        "409": { $ref: "#/components/responses/Conflict" }
        "500":
          description: No backup was made, because the disk is full or a file is damaged.
          content: { application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } } }
        <<: *keyedErrors
  /manage/session:
    parameters:
      - { name: Shortline-Page, in: header, required: true, description: Any text., schema: { type: string } }
    post:
      operationId: openSession
      tags: [service]
      summary: Trade a key for the web page's cookie
      description: The session ends after 12 hours, or with the key.
      security: *keyed
      responses:
        "204": { description: The cookie is set. }
        <<: *keyedErrors
    delete:
      operationId: closeSession
      tags: [service]
      summary: Sign out
      responses:
        "204": { description: "The cookie's session, if there is one, has ended." }
        <<: *keyedErrors
  /manage/oidc/login:
    get:
      operationId: signIn
      tags: [service]
      summary: Send a browser to the identity provider, if there is one
      responses: &signInSteps
        "303": { description: The next step. }
        "404": { $ref: "#/components/responses/NotFound" }
        <<: *keyedErrors
  /manage/oidc/callback:
    get:
      operationId: finishSignIn
      tags: [service]
      summary: Where the identity provider sends the browser back to
      responses: *signInSteps
  /yourls-api.php:
    get:
      operationId: yourlsByQuery
      tags: [yourls]
      summary: Carry out one of YOURLS's actions
      security: [{ yourlsKey: [] }]
      parameters:
        - { name: action, in: query, required: true, schema: { $ref: "#/components/schemas/YourlsAction" } }
        - { name: format, in: query, schema: { $ref: "#/components/schemas/YourlsFormat" } }
        - { name: url, in: query, schema: { type: string } }
        - { name: keyword, in: query, schema: { type: string } }
        - { name: title, in: query, schema: { type: string } }
        - { name: shorturl, in: query, schema: { type: string } }
        - { name: filter, in: query, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer } }
        - { name: start, in: query, schema: { type: integer } }
        - { name: callback, in: query, schema: { type: string } }
      responses: &yourlsResponses
        "200":
          description: It is done, or else the status is fail and the code is error:keyword.
          content: &yourls
            application/json: { schema: { $ref: "#/components/schemas/YourlsAnswer" } }
            application/xml: {}
            application/javascript: {}
            text/plain: {}
        "400": &yourlsRefusal { description: The code and the message say why not., content: *yourls }
        "403": *yourlsRefusal
        "404": *yourlsRefusal
        "429": *yourlsRefusal
        "503": *yourlsRefusal
    post:
      operationId: yourlsByForm
      tags: [yourls]
      summary: The same, with the key and the parameters in the body
      description: The body may also be a multipart form, and any parameter may be in the query instead.
      requestBody:
        required: true
        content: { application/x-www-form-urlencoded: { schema: { $ref: "#/components/schemas/YourlsRequest" } } }
      responses: *yourlsResponses
  /rest/health:
    get:
      operationId: shlinkHealth
      tags: [shlink]
      summary: Whether the table answers. It is at /rest/v3/health too.
      responses:
        "200": { description: It does., content: &shlinkHealth { application/json: { schema: { $ref: "#/components/schemas/ShlinkHealth" } } } }
        "503": { description: It doesn't., content: *shlinkHealth }
  /rest/v3/short-urls:
    get:
      operationId: shlinkList
      tags: [shlink]
      summary: A numbered page of the owner's links
      security: &shlinkKeyed [{ shlinkKey: [] }]
      parameters:
        - &shlinkPage { name: page, in: query, schema: { type: integer, minimum: 1, default: 1 } }
        - &shlinkSize { name: itemsPerPage, in: query, description: "-1 is all. By default, 10 links, or all tags or visits.", schema: { type: integer } }
        - &shlinkSearch { name: searchTerm, in: query, schema: { type: string } }
        - { name: orderBy, in: query, description: "dateCreated, shortCode, longUrl, title, visits or nonBotVisits, and then -ASC or -DESC.", schema: { type: string } }
        - { $ref: "#/components/parameters/DomainFilter" }
        - { name: "tags[]", in: query, schema: &strings { type: array, items: { type: string } } }
        - { name: tagsMode, in: query, schema: &shlinkMode { type: string, enum: [any, all] } }
        - { name: "excludeTags[]", in: query, schema: *strings }
        - { name: excludeTagsMode, in: query, schema: *shlinkMode }
        - &shlinkStart { name: startDate, in: query, schema: { type: string, format: date-time } }
        - &shlinkEnd { name: endDate, in: query, schema: { type: string, format: date-time } }
        - { name: excludeMaxVisitsReached, in: query, description: It goes by all of a link's clicks., schema: { type: boolean } }
        - { name: excludePastValidUntil, in: query, schema: { type: boolean } }
        - { name: apiKeyName, in: query, description: "For an admin, another owner.", schema: { type: string } }
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                required: [shortUrls]
                properties:
                  shortUrls:
                    type: object
                    properties:
                      data: { type: array, items: { $ref: "#/components/schemas/ShlinkLink" } }
                      pagination: { $ref: "#/components/schemas/ShlinkPagination" }
        <<: &shlinkErrors
          "400": &shlinkRefusal
            description: The type and the detail say why not.
            content: { application/problem+json: { schema: { $ref: "#/components/schemas/ShlinkProblem" } } }
          "401": *shlinkRefusal
          "403": *shlinkRefusal
          "429": *shlinkRefusal
          "503": *shlinkRefusal
    post:
      operationId: shlinkCreate
      tags: [shlink]
      summary: Make a named link
      security: *shlinkKeyed
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ShlinkNewLink" } } }
      responses:
        "200": &shlinkLink { description: The link., content: &shlinkLinkContent { application/json: { schema: { $ref: "#/components/schemas/ShlinkLink" } } } }
        <<: *shlinkErrors
  /rest/v3/short-urls/shorten:
    get:
      operationId: shlinkShorten
      tags: [shlink]
      summary: Make a named link, for a tool that can only fetch a URL
      security: [{ shlinkKey: [] }, { shlinkQueryKey: [] }]
      parameters:
        - { name: longUrl, in: query, required: true, schema: { type: string } }
        - { $ref: "#/components/parameters/Domain" }
        - { name: format, in: query, schema: { type: string, enum: [json, txt] } }
      responses:
        "200": { description: "The link, or as text its short URL.", content: { <<: *shlinkLinkContent, text/plain: {} } }
        <<: *shlinkErrors
  /rest/v3/short-urls/{code}:
    parameters: [{ $ref: "#/components/parameters/Code" }, { $ref: "#/components/parameters/Domain" }]
    get:
      operationId: shlinkGet
      tags: [shlink]
      summary: One link
      security: *shlinkKeyed
      responses: { "200": *shlinkLink, "404": *shlinkRefusal, <<: *shlinkErrors }
    patch:
      operationId: shlinkEdit
      tags: [shlink]
      summary: Change the settings that are given
      security: *shlinkKeyed
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ShlinkSettings" } } }
      responses: { "200": *shlinkLink, "404": *shlinkRefusal, "409": *shlinkRefusal, <<: *shlinkErrors }
    delete:
      operationId: shlinkDelete
      tags: [shlink]
      summary: Delete a link
      security: *shlinkKeyed
      responses: &shlinkChanged { "204": { description: It is done. }, "404": *shlinkRefusal, "409": *shlinkRefusal, <<: *shlinkErrors }
  /rest/v3/visits:
    get:
      operationId: shlinkVisitTotals
      tags: [shlink]
      summary: The totals of the owner's visits
      security: *shlinkKeyed
      responses:
        "200":
          description: The totals.
          content:
            application/json:
              schema:
                type: object
                required: [visits]
                properties:
                  visits:
                    type: object
                    properties:
                      nonOrphanVisits: { $ref: "#/components/schemas/ShlinkVisits" }
                      orphanVisits: { $ref: "#/components/schemas/ShlinkVisits" }
        <<: *shlinkErrors
  /rest/v3/visits/non-orphan:
    parameters: [{ $ref: "#/components/parameters/DomainFilter" }]
    get:
      operationId: shlinkAllVisits
      summary: The visits of all the owner's links, newest first
      <<: &shlinkVisitList
        tags: [shlink]
        security: *shlinkKeyed
        parameters: [*shlinkPage, *shlinkSize, *shlinkStart, *shlinkEnd, { name: excludeBots, in: query, schema: { type: boolean } }]
        responses:
          "200": { description: The page., content: { application/json: { schema: { $ref: "#/components/schemas/ShlinkVisitPage" } } } }
          "404": *shlinkRefusal
          <<: *shlinkErrors
  /rest/v3/visits/orphan:
    get: { operationId: shlinkOrphanVisits, summary: An empty list of visits, <<: *shlinkVisitList }
  /rest/v3/short-urls/{code}/visits:
    parameters: [{ $ref: "#/components/parameters/Code" }, { $ref: "#/components/parameters/Domain" }]
    get: { operationId: shlinkLinkVisits, summary: A link's visits, <<: *shlinkVisitList }
  /rest/v3/tags/{tag}/visits:
    parameters: [{ name: tag, in: path, required: true, schema: { type: string } }, { $ref: "#/components/parameters/DomainFilter" }]
    get: { operationId: shlinkTagVisits, summary: A tag's visits, <<: *shlinkVisitList }
  /rest/v3/domains/{host}/visits:
    parameters: [{ name: host, in: path, required: true, description: A host or DEFAULT., schema: { type: string } }]
    get: { operationId: shlinkDomainVisits, summary: The visits of the owner's links on a domain, <<: *shlinkVisitList }
  /rest/v3/tags:
    get:
      operationId: shlinkTags
      tags: [shlink]
      summary: The tags that the owner's links have
      security: *shlinkKeyed
      parameters: &shlinkTagQuery
        - *shlinkPage
        - *shlinkSize
        - *shlinkSearch
        - { name: orderBy, in: query, description: "tag or, with statistics, shortUrlsCount, visits or nonBotVisits, and then -ASC or -DESC.", schema: { type: string } }
      responses:
        "200":
          description: A page of their names.
          content:
            application/json:
              schema:
                type: object
                required: [tags]
                properties: { tags: { type: object, properties: { data: *strings, pagination: { $ref: "#/components/schemas/ShlinkPagination" } } } }
        <<: *shlinkErrors
    put:
      operationId: shlinkRenameTag
      tags: [shlink]
      summary: Rename a tag, on up to 500 links
      description: >-
        The links are edited one by one, so after a 503 only some may be changed.
      security: *shlinkKeyed
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [oldName, newName], properties: { oldName: { type: string }, newName: { type: string } } }
      responses: *shlinkChanged
    delete:
      operationId: shlinkDeleteTags
      tags: [shlink]
      summary: Take up to 10 tags off up to 500 links
      security: *shlinkKeyed
      parameters: [{ name: "tags[]", in: query, required: true, schema: *strings }]
      responses: { "204": { description: It is done. }, <<: *shlinkErrors }
  /rest/v3/tags/stats:
    get:
      operationId: shlinkTagStats
      tags: [shlink]
      summary: The tags, with the visits of the links that have them now
      security: *shlinkKeyed
      parameters: *shlinkTagQuery
      responses:
        "200":
          description: A page of them.
          content:
            application/json:
              schema:
                type: object
                required: [tags]
                properties:
                  tags:
                    type: object
                    properties:
                      data: { type: array, items: { $ref: "#/components/schemas/ShlinkTag" } }
                      pagination: { $ref: "#/components/schemas/ShlinkPagination" }
        <<: *shlinkErrors
  /rest/v3/domains:
    get:
      operationId: shlinkDomains
      tags: [shlink]
      summary: The domains, with their redirects
      security: *shlinkKeyed
      responses:
        "200":
          description: All of them, the default one first. The defaultRedirects are always null.
          content:
            application/json:
              schema:
                type: object
                required: [domains]
                properties:
                  domains:
                    type: object
                    properties:
                      data: { type: array, items: { $ref: "#/components/schemas/ShlinkDomain" } }
                      defaultRedirects: { $ref: "#/components/schemas/ShlinkRedirects" }
        <<: *shlinkErrors
  /rest/v3/domains/redirects:
    patch:
      operationId: shlinkSetRedirects
      tags: [shlink]
      summary: Set a domain's redirects, and add it if it is new. For admins.
      description: >-
        A URL with placeholders is refused.
      security: *shlinkKeyed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/ShlinkRedirects"
                - { type: object, required: [domain], properties: { domain: { type: string } } }
      responses:
        "200": { description: Its redirects., content: { application/json: { schema: { $ref: "#/components/schemas/ShlinkRedirects" } } } }
        "409": *shlinkRefusal
        <<: *shlinkErrors
  /healthz:
    get:
      operationId: health
      tags: [service]
      summary: The process is alive
      responses:
        "200": { description: It is., content: { text/plain: {} } }
  /readyz:
    get:
      operationId: readiness
      tags: [service]
      summary: The process wants traffic
      responses:
        "200": { description: "It does, even if a backend is down.", content: { text/plain: {} } }
        "503": { $ref: "#/components/responses/Unavailable" }
components:
  securitySchemes:
    key: { type: http, scheme: bearer }
    shlinkKey: { type: apiKey, in: header, name: X-Api-Key }
    shlinkQueryKey: { type: apiKey, in: query, name: apiKey }
    yourlsKey: { type: apiKey, in: query, name: signature }
  parameters:
    StatsFrom:
      name: from
      in: query
      description: The first date in tz, such as 2026-03-29, or an RFC 3339 time.
      schema: { type: string }
    StatsTo:
      name: to
      in: query
      description: The last date in tz, or the RFC 3339 time at which to stop.
      schema: { type: string }
    StatsZone:
      name: tz
      in: query
      description: An IANA zone, such as Asia/Kathmandu.
      schema: { type: string, default: UTC }
    StatsOwner:
      name: owner
      in: query
      description: The key's own by default. An admin or a moderator may name another.
      schema: { type: string }
    Code: { name: code, in: path, required: true, description: A slash in it is sent as %2F., schema: { type: string } }
    Domain: { name: domain, in: query, description: "The link's domain, unless it is the default one.", schema: { type: string } }
    Deleted:
      name: deleted
      in: query
      description: With true, the caller's own deleted link is read like any other, and doesn't give 410. An erased one still does.
      schema: { type: boolean }
    DeletedFilter:
      name: deleted
      in: query
      description: With true, only the links that are deleted and not erased. With false, only those that are neither.
      schema: { type: boolean }
    Owner:
      name: owner
      in: query
      description: For admins and moderators, another owner. With *, every link, in no particular order unless there is a filter. That has hash links and deleted ones too.
      schema: { type: string }
    Search:
      name: q
      in: query
      schema: { type: string }
      description: >-
        Up to 32 words, in any order and letter case, and with or without accents. Each must be a part of the short domain, the
        code, the title, a tag, or a destination as it is stored or as a browser shows it. A whole short URL stands for its code.
    TagFilter: { name: tag, in: query, description: "A whole tag, in any letter case.", schema: { type: string } }
    DomainFilter: { name: domain, in: query, description: "The short link's domain, or default.", schema: { type: string } }
    HostFilter: { name: host, in: query, description: "A destination's host, with its subdomains.", schema: { type: string } }
    ExternalID: { name: external_id, in: query, schema: { type: string } }
    Since: { name: since, in: query, description: "Made at this RFC 3339 time or later, or from this day in UTC on.", schema: { type: string } }
    Until: { name: until, in: query, description: "Made before this RFC 3339 time, or by the end of this day in UTC.", schema: { type: string } }
    Prefer:
      name: Prefer
      in: header
      description: >-
        With handling=strict, a destination that looks mistyped gets 400 in place of a warning. That is one with two
        schemes, one that was pasted twice or has run into another, and a host with punctuation or an empty part. A URL
        that carries another in its query or after a slash is not mistyped. With return=minimal, the results of a
        batch leave out the settings of each new link.
      schema: { type: string, example: "handling=strict, return=minimal" }
    IfMatch:
      name: If-Match
      in: header
      description: >-
        The etag that was read, with its quotes. If the thing has changed since, nothing is done. After a 503
        a repeat may get 412 because the first try was saved, so read again.
      schema: { type: string }
    Workspace: { name: owner, in: query, description: "Only this workspace's. Anyone but an admin or a moderator can name only their own, which is the default.", schema: { type: string } }
    Cursor: { name: cursor, in: query, description: The next_cursor of the page before., schema: { type: string } }
  responses:
    BadRequest:
      description: The request or its URL is refused.
      content: &problem
        application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }
        text/html: {}
    Unauthorized: { description: "The key is missing, wrong, expired or revoked.", content: *problem }
    Forbidden: { description: "The key's role or domains don't allow this, or its workspace is suspended.", content: *problem }
    Guarded: { description: "The link has not started, needs a password, shows its destination only to a visit, or is being prefetched.", content: *problem }
    NotFound: { description: "It surely doesn't exist, or is another owner's.", content: *problem }
    Conflict: { description: "The name is taken, or this is not a thing that can be changed.", content: *problem }
    Gone: { description: "The link is expired, used up, deleted, erased, taken down or blocked.", content: *problem }
    Erased: { description: The workspace has been erased., content: *problem }
    Changed: { description: "It has changed since it was read, so nothing was done.", content: *problem }
    TooLarge: { description: The request's head or body is over its limit., content: *problem }
    TooMany:
      description: The client or key is over its rate, or the address has sent too many wrong keys.
      headers: &retry { Retry-After: { required: true, schema: { type: integer } } }
      content: *problem
    Unavailable: { description: "The service can't be sure, or has no room for the request, just now.", headers: *retry, content: *problem }
    Unreadable: { description: The request needs an item in the table that is damaged or of a newer format., content: *problem }
    Unpublished:
      description: The change is saved, but the event log lacks it yet. Every edge shows it within 10 seconds.
      headers: *etag
      content: *link
    NoAnalytics:
      description: This needs the analytics store, and the server runs on Kafka with no --clickhouse-url.
      content: *problem
    Page:
      description: A part of the list. It may be short, even empty, before the last.
      content:
        application/json: { schema: { $ref: "#/components/schemas/LinkPage" } }
  schemas:
    LinkPage:
      type: object
      required: [links]
      properties:
        links: { type: array, items: { $ref: "#/components/schemas/Link" } }
        next_cursor: { type: string, description: Left out of the last page. }
        total: { type: integer, description: "How many links the list has on all its pages. Only with a filter or sort, and not in an export." }
        unreadable:
          type: array
          items: { type: string }
          description: The short URLs of links that are left out of this page, because they are damaged or of a newer format.
        <<: *warnings
    Problem:
      type: object
      required: [type, title, status, detail, code]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        detail: { type: string, description: "The cause, as a sentence for people. Any release may reword it." }
        code:
          type: string
          description: |
            The kind of error, for programs. A later release may add codes, so go by the status for one that you don't know.

            | status | code | meaning |
            | --- | --- | --- |
            | 400 | invalid_request | The request as a whole is not valid |
            | 400 | invalid_field | A field's value is refused |
            | 400 | unknown_field | The body has a field that the route doesn't know |
            | 400 | invalid_parameter | A parameter's value is refused |
            | 400 | unknown_parameter | The query has a parameter that the route doesn't know |
            | 400 | invalid_url | The text is not a URL that can be used here |
            | 400 | own_url | The URL is on one of the shortener's own domains |
            | 400 | blocked_url | The URL is blocked |
            | 400 | mistyped_url | The URL looks mistyped, and the request asked for strict handling |
            | 400 | code_reserved | The alias or code is the name of a route |
            | 400 | purge_before_expiry | The link would have a purge_at with no expires_at, or before it |
            | 400 | start_after_expiry | The link would expire before it starts |
            | 400 | query_too_large | The figures need more memory than one query may have, or a file more rows |
            | 401 | unauthorized | The key is missing, wrong, expired or revoked |
            | 403 | forbidden | The key may not do this, or the link can't be opened like this |
            | 403 | owner_blocked | The owner is blocked, and can have no new links |
            | 403 | workspace_suspended | The workspace is suspended, and can change nothing |
            | 403 | base_url_unknown | The server was reached by an address that it doesn't know |
            | 403 | link_not_started | The link's starts_at has yet to come |
            | 403 | password_required | The link needs a password, and was given none or a wrong one |
            | 404 | not_found | There is no such thing, or it is another owner's |
            | 404 | domain_not_found | There is no such domain |
            | 405 | method_not_allowed | The route doesn't take this method |
            | 408 | request_timeout | The request took too long to arrive |
            | 409 | conflict | This can't be done as things are |
            | 409 | code_taken | Another link has the alias or code |
            | 409 | name_taken | A key of this name, or a webhook of this ID, is in use |
            | 409 | hash_link | A hash link can't be edited or deleted |
            | 409 | default_domain | The host is that of the default domain, which is called default |
            | 409 | limit_reached | The deployment or the workspace has as many of these as it may |
            | 410 | gone | It has ended, for a reason that has no code of its own |
            | 410 | link_expired | The link's expires_at has passed |
            | 410 | link_used_up | The link has had all its max_visits |
            | 410 | link_taken_down | The link is taken down |
            | 410 | link_blocked | The link's owner or its destination is blocked |
            | 410 | link_deleted | The link is deleted. A visitor gets this for an erased link too |
            | 410 | link_erased | The link is erased |
            | 410 | workspace_erased | The workspace is erased |
            | 410 | cursor_expired | The log no longer has the cursor's place |
            | 412 | precondition_failed | If-Match or If-None-Match doesn't hold |
            | 413 | body_too_large | The body is over its limit |
            | 414 | uri_too_long | The query is too long to forward |
            | 429 | rate_limited | The client or key is over a rate |
            | 429 | quota_exceeded | The workspace has made its max_links_per_day |
            | 431 | headers_too_large | The request line and headers are over their limit |
            | 500 | internal | The server has failed |
            | 500 | unreadable | Something stored is damaged, or of a newer format |
            | 501 | no_analytics | This needs the analytics store, and the server has none |
            | 503 | unavailable | The server can't tell just now. A change may or may not have been made |
        field: { type: string, description: "The field or parameter that is at fault, if there is one, such as rules[0].url." }
    Warning:
      type: object
      required: [code, detail]
      properties:
        code:
          type: string
          description: |
            The kind of warning, for programs. A later release may add codes.

            | code | meaning |
            | --- | --- |
            | not_published | The change is saved, but the event log lacks it yet. It needs no repeat |
            | mistyped_url | A destination that was just set looks mistyped |
            | field_ignored | The request to /shorten had fields besides url |
            | unreadable | A part of the answer is left out, because it is damaged or of a newer format |
            | details_missing | The table did not give all the details of the takedowns |
            | host_unresolved | The webhook's host has no address just now |
            | search_behind | The analytics store may lack the latest links and changes |
            | unavailable | The field clicks is left out, since the analytics store doesn't answer |
        field: { type: string, description: "The field that it is about, if there is one." }
        detail: { type: string, description: A sentence for people. }
    EventPage:
      type: object
      required: [events, next_cursor, more]
      properties:
        events: { type: array, items: { $ref: "#/components/schemas/Event" } }
        next_cursor: { type: string, description: "Where to go on, now or later." }
        more: { type: boolean, description: False once the page has reached the end of the log. }
    Event:
      description: >-
        An event about a link shows the fields of that version. One of clicks shows the owner, external_id and tags that
        the link has when the event is read. No event has a password or its hash.
      type: object
      required: [id, time, type, domain, code, owner, external_id, tags]
      properties:
        id: { type: string, description: The same each time that this event comes. }
        time:
          type: string
          format: date-time
          description: >-
            When the change was made, or for an imported link when it was first made. An erasure and a purge have the time
            at which the log took the event, which differs if it comes again.
        type:
          type: string
          description: >-
            link.created, link.updated, link.deleted or clicks. An update is an edit, a restore, a takedown or its
            undoing. An erasure or a purge sends one more link.deleted. Later releases may add types.
        domain: { type: string, description: Empty for the default domain. }
        code: { type: string }
        owner: { type: string, description: Empty for a hash link. }
        external_id: { type: string }
        tags: { type: array, items: { type: string } }
        erased:
          type: boolean
          description: >-
            The link has been erased or purged by now, so the event has no url, title, external_id, tags or referrer. If
            the erasure was answered with 202, events of clicks may show those for another minute.
        incomplete: { type: boolean, description: "The link's item in the table is damaged, so the event lacks the same fields, and one of clicks has no owner." }
        version: { type: integer, format: int64, description: "Of a link's event. They may come out of order, and the highest is the link's state." }
        url: { type: string }
        title: { type: string }
        taken_down: { type: boolean }
        visitor: { $ref: "#/components/schemas/Visitor" }
        count: { type: integer, format: int64, description: The clicks of this kind of visitor in about a second. }
    Visitor:
      type: object
      description: A kind of client, in an event of clicks. An empty field is unknown.
      required: [bot, browser, device, system, referrer, country]
      properties:
        bot: { type: boolean }
        browser: { type: string }
        device: { type: string }
        system: { type: string, description: The operating system. }
        referrer: { type: string, description: A host. }
        country: { type: string }
    NewWebhook:
      type: object
      required: [url]
      properties:
        url:
          type: string
          maxLength: 2048
          description: >-
            It can't have a user name or a password. A loopback, private, link-local, multicast or reserved address needs
            --webhook-networks or, with no owner, --webhook-allow-private. The address is checked now and at each connection,
            and HTTP_PROXY is ignored.
        id:
          type: string
          pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
          description: It makes the request safe to repeat. Each workspace has its own IDs. One that starts with wh_ is refused.
        owner: { type: string, description: "The workspace whose events it gets: by default a manager's own, or for an admin everyone's." }
        types: &eventTypes
          type: array
          minItems: 1
          items: { type: string, enum: [link.created, link.updated, link.deleted, clicks] }
          description: Left out for every type.
        since: { type: string, default: now, description: "Where its events start: now, a day in UTC or an RFC 3339 time." }
    Webhook:
      description: >-
        If its stored progress is damaged, it has a warning and nothing is delivered. Delete it, and make it again with
        since.
      type: object
      required: [id, url, created_at, failures]
      properties:
        id: { type: string }
        url: { type: string }
        created_at: { type: string, format: date-time }
        owner: { type: string, description: Left out if it gets everyone's events. }
        types: *eventTypes
        paused: { type: boolean, description: Its receiver has answered 410. Its events wait until it is resumed. }
        secret: { type: string, description: Only in the answer to its creation. }
        last_success_at: { type: string, format: date-time, description: It may be two minutes behind. }
        etag: { type: string, description: "It tells the webhook from others that have had its id, for If-Match." }
        failures: { type: integer, description: The tries that have failed in a row. }
        last_error: { type: string, description: It stays after a success. }
        last_error_at: { type: string, format: date-time }
        records_behind:
          type: integer
          format: int64
          description: >-
            The log's records that are yet to be looked at, in an admin's list. Left out if the log can't tell. A record of
            clicks holds up to 700 events.
        behind_since: { type: string, format: date-time, description: When the receiver last had every event. Left out while it has. }
        overtaken_at: { type: string, format: date-time, description: "When the log was last found to have lost the webhook's place, so that events may have been missed." }
        <<: *warnings
    ShortenRequest: &shortenRequest
      type: object
      required: [url]
      properties:
        url: { type: string, example: "https://example.com/a/long/path" }
    ShortenForm: *shortenRequest
    ShortenMultipart: *shortenRequest
    ShortLink:
      type: object
      required: [code, short_url, url]
      properties:
        domain: { type: string, description: Left out for the default domain. }
        code: { type: string }
        short_url: { type: string }
        url: { type: string, description: "The canonical URL, which is the redirect's Location." }
        taken_down: { type: boolean, description: Present only if this URL's link is taken down. }
        <<: *warnings
    NewLink:
      type: object
      required: [url]
      properties:
        <<: *settings
        url: { type: string, description: Empty only with erased. }
        domain: { type: string, description: "One of the added domains. By default, the default one." }
        external_id:
          type: string
          minLength: 1
          maxLength: 255
          description: >-
            The caller's name for the link, of up to 255 bytes. With no alias or code it makes an owned link: the same
            external_id and URL always give the same link, and the first create wins. A hash link takes none. It can't
            have U+FFFD or a lone surrogate.
        alias:
          type: string
          maxLength: 64
          description: |
            Letters, digits and emoji of any script, and - _ . and /. It matches in any letter case. It is compared in
            Unicode's normal form NFC, and is percent-encoded in short_url. It can't:

            - end in a dot or a slash, which are ignored after a link;
            - start with a dot, or have a part between slashes that is empty or only dots, since browsers remove such
              parts;
            - be api, follow, healthz, manage, metrics, qr, readyz or shorten, or start with one of those or rest and a
              slash;
            - be favicon.ico, favicon.svg, openapi.yaml, robots.txt or yourls-api.php.
        code: { type: string, maxLength: 64, description: "For imports: like alias, but in its exact case only." }
        created_at: { type: string, format: date-time, description: For imports. }
        clicks: { type: integer, minimum: 0, description: "For imports: the clicks so far." }
        deleted: { type: boolean, description: For imports. }
        erased: { type: boolean, description: "For imports: only keep the alias or code from being used again." }
        kind: { $ref: "#/components/schemas/Kind" }
        owner: { type: string, description: For imports by an admin. }
        taken_down: { type: boolean, description: For imports by an admin. }
        takedown_reason: { type: string, description: "For imports, with taken_down." }
    Link:
      type: object
      required: [code, short_url, url, kind, title, created_at, expires_at, any_case, taken_down, deleted]
      properties: &linkProperties
        domain: { type: string, description: Empty for the default domain. }
        code: { type: string }
        short_url: { type: string }
        url: { type: string, description: Empty if the link is erased. }
        external_id: { type: string, description: Left out if the link has none. }
        kind: { $ref: "#/components/schemas/Kind" }
        title: { type: string }
        owner: { type: string, description: The owner of the key that made a named link. }
        created_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time, nullable: true }
        purge_at: { type: string, format: date-time, nullable: true }
        starts_at: { type: string, format: date-time, nullable: true }
        tags: { type: array, items: { type: string } }
        expired_url: { type: string, nullable: true }
        forward_query: { type: boolean }
        track_conversions: { type: boolean }
        card: { nullable: true, allOf: [{ $ref: "#/components/schemas/Card" }] }
        rules: { type: array, items: { $ref: "#/components/schemas/Rule" } }
        max_visits: { type: integer, format: int64, nullable: true }
        visits: { type: integer, format: int64, description: "How many of max_visits are used. Only in the answer to a GET." }
        has_password: { type: boolean }
        password_hash: { type: string, description: Only in an export. }
        any_case: { type: boolean }
        taken_down: { type: boolean }
        takedown_reason: { type: string, description: Left out if the link has none. }
        blocked: { type: boolean, description: Its owner or one of its destinations is blocked now. }
        deleted: { type: boolean }
        erased: { type: boolean, description: Present only if the link is erased. }
        clicks: { type: integer, description: "As in the statistics. Only in the answer to a GET, and with a warning in its place while the analytics store is down." }
        bot_clicks: { type: integer, description: "Only in the answer to a GET, and left out if there are none." }
        etag: { type: string, description: "Names this version, for If-Match. Clicks and visits don't change it." }
        <<: *warnings
    CreatedLink:
      type: object
      description: >-
        For an owned link, and for a new one in a batch with Prefer's return=minimal, only domain, code, short_url, url,
        external_id and any warning. They don't show a later edit. For any other link, all that a Link has.
      required: [code, short_url, url]
      properties: *linkProperties
    Card:
      type: object
      description: >-
        A preview fetcher gets a page with these as Open Graph tags, in place of the redirect. The page never has a
        destination, and needs no password. A link that has ended or not started shows no card.
      properties:
        title: { type: string, maxLength: 200 }
        description: { type: string, maxLength: 500 }
        image_url: { type: string, maxLength: 2048, description: An http or https URL on another host. The server never fetches it. }
    Rule:
      type: object
      description: A visitor must match one entry of each list that is given. At least one list, or percent, is needed.
      required: [url]
      properties:
        os:
          type: array
          items: { type: string, enum: [ios, android, windows, macos, linux] }
          description: >-
            By User-Agent. ChromeOS matches none. Safari on a Mac or an iPad may get a page that tells the two apart by a
            touch screen. That is one click and one visit, sends no Referer, and without JavaScript takes the visitor for
            a Mac.
        device: { type: array, items: { type: string, enum: [phone, tablet, desktop] } }
        language: { type: array, items: { type: string }, description: "For the visitor's first choice, where de covers de-AT." }
        country:
          type: array
          items: { type: string }
          description: >-
            Two-letter codes of ISO 3166, where UK stands for GB. On a server with neither --country-header nor --geoip-db
            the rule gets 400, unless the link is imported with its date.
        percent: { type: integer, minimum: 1, maximum: 100, description: The share of those who reach and match this rule that it takes. }
        url: { type: string }
    Domain:
      type: object
      required: [host, root_url, not_found_url, gone_url, well_known]
      properties:
        host: { type: string, description: "In lower case and Punycode, or default." }
        workspace: { type: string, nullable: true, description: Null for a domain that is shared. }
        root_url: { type: string }
        not_found_url: { type: string }
        gone_url: { type: string }
        code_length: *codeLength
        well_known: { type: object, additionalProperties: { type: string } }
        created_at: { type: string, format: date-time }
        etag: { type: string, description: "Names this version, for If-Match." }
        <<: *warnings
    Takedown:
      type: object
      description: A field is null if it is not recorded, has been erased, or the table is down. An imported takedown has the import's key and time.
      required: [domain, code, short_url, reason, key, time, owner, url]
      properties:
        domain: { type: string }
        code: { type: string }
        short_url: { type: string }
        reason: { type: string, nullable: true }
        key: { type: string, nullable: true, description: The name of the key that took it down. }
        time: { type: string, format: date-time, nullable: true }
        owner: { type: string, nullable: true }
        url: { type: string, nullable: true, description: Where the link led at that time. }
    Reason:
      type: object
      properties:
        reason: { type: string, description: Up to 1000 bytes. }
    Version:
      type: object
      description: A field is null if it is not recorded, as after a change by a release that kept no history.
      required: [version, time, key, link]
      properties:
        version: { type: integer, format: int64 }
        time: { type: string, format: date-time, nullable: true }
        key: { type: string, nullable: true, description: The name of the key that made this version. }
        link: { nullable: true, allOf: [{ $ref: "#/components/schemas/Link" }] }
    Block:
      type: object
      required: [pattern]
      properties:
        pattern: { type: string, description: "In its normal form, with no scheme or port." }
        key: { type: string, description: The name of the key that made it. }
        created_at: { type: string, format: date-time }
        <<: *warnings
    ReportedLink:
      type: object
      required: [domain, code, short_url, count, first_at, last_at, reasons, link]
      properties:
        domain: { type: string }
        code: { type: string }
        short_url: { type: string }
        count: { type: integer, format: int64 }
        first_at: { type: string, format: date-time }
        last_at: { type: string, format: date-time }
        reasons: { type: array, maxItems: 5, items: { $ref: "#/components/schemas/Report" }, description: The first reports. }
        etag: { type: string, description: "It changes with each report, so that a dismissal with If-Match removes none unseen." }
        link: { nullable: true, allOf: [{ $ref: "#/components/schemas/Link" }], description: Null until the link is stored. }
    Report:
      type: object
      required: [time, version, reason]
      properties:
        time: { type: string, format: date-time }
        version: { type: integer, format: int64, description: That of the link when it was reported. }
        urls: { type: array, items: { type: string }, description: All that this version could lead to. Empty if it is no longer recorded. }
        reason: { type: string, description: "A stranger's text, which must be escaped wherever it is shown." }
    AuditEntry:
      type: object
      required: [time, key, action]
      properties:
        time: { type: string, format: date-time }
        key: { type: string, description: "A key's name, or a person's e-mail address." }
        workspace: { type: string, description: The one whose own list has this entry too. }
        action:
          type: string
          example: link.taken_down
          description: >-
            One of link.edited, link.purge_set, link.deleted, link.restored, link.erased, link.taken_down, link.put_back,
            link.reports_dismissed, key.created, key.revoked, domain.set, domain.removed, block.added, block.lifted,
            webhook.created, webhook.deleted, webhook.resumed, workspace.set, workspace.erased, member.set, member.removed,
            export and backup. A damaged entry has unreadable. Later releases may add more.
        domain: { type: string, description: That of a link which is not on the default domain. }
        code: { type: string, description: Present if the action starts with link. }
        subject: { type: string, description: "A key's name, a host, a pattern, a member, a webhook's or a workspace's ID, or the owner whose links were exported." }
        host: { type: string, description: That of a webhook's URL. }
    Kind: { type: string, enum: [named, hash], default: named }
    Role: { type: string, enum: [user, reader, manager, moderator, admin], default: user }
    Caller:
      type: object
      required: [name, role, base_url]
      properties:
        name: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        owner: { type: string }
        expires_at: { type: string, format: date-time }
        domains: { type: array, items: { type: string }, description: Left out if the key reaches all. }
        base_url: { type: string }
        suspended: { type: boolean, description: Left out unless the workspace is. }
        no_countries: { type: boolean, description: Left out unless the server has no way to tell a visitor's country. }
        workspaces:
          type: array
          description: A person's. The header Shortline-Workspace chooses the one to act in, which is otherwise the one that they joined first.
          items: { type: object, properties: { id: { type: string }, name: { type: string }, role: { $ref: "#/components/schemas/Role" } } }
    Workspace:
      type: object
      required: [id, name, suspended, etag]
      properties:
        id: { type: string }
        <<: [*workspaceSettings, *warnings]
        created_at: { type: string, format: date-time, description: Left out for an owner that was never given settings. }
        etag: { type: string, description: "Names this version, for If-Match." }
        erasure:
          type: object
          required: [started_at]
          properties:
            started_at: { type: string, format: date-time }
            finished_at: { type: string, format: date-time, description: Left out until all is erased. }
            links: { type: integer, format: int64, description: "Those erased so far, except in a list. A crash may leave 1,000 uncounted." }
    Usage:
      type: object
      required: [workspace, links, clicks, days]
      properties:
        workspace: { type: string }
        links: { type: integer, format: int64 }
        clicks: { type: integer, format: int64 }
        days:
          type: array
          description: Those on which there was anything, in order.
          items:
            type: object
            required: [date, links, clicks]
            properties: { date: { type: string, format: date }, links: { type: integer, format: int64 }, clicks: { type: integer, format: int64 } }
        <<: *warnings
    Member:
      type: object
      required: [who]
      properties:
        who: { type: string }
        role: *memberRole
        created_at: { type: string, format: date-time }
        <<: *warnings
    Key:
      type: object
      required: [name, role, created_at, revoked]
      properties:
        name: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        created_at: { type: string, format: date-time }
        owner: { type: string }
        expires_at: { type: string, format: date-time }
        domains: { type: array, items: { type: string }, description: Left out if the key reaches all. }
        revoked: { type: boolean }
        etag: { type: string, description: "It tells the key from others that have had its name, for If-Match." }
        key: { type: string, description: "The token, in the answer to its creation only." }
        <<: *warnings
    Figures:
      type: object
      required: [clicks, visitors, bot_clicks, conversions, value]
      properties: &figures
        clicks: { type: integer, description: All but bots'. }
        visitors: { type: integer, description: "People are told apart by address and agent within a UTC day, so one who comes back on another counts again." }
        bot_clicks: { type: integer }
        conversions: { type: integer }
        value: { type: integer, description: The sum of the conversions' values. }
    Analytics:
      type: object
      required: [total, rows]
      properties:
        total: { $ref: "#/components/schemas/Figures" }
        rows:
          type: array
          items:
            type: object
            required: [key, clicks, visitors, bot_clicks, conversions, value]
            properties:
              key: { type: string, description: "An hour's start, a date, a month such as 2026-03, a link's code, or a value. It is empty if that is unknown." }
              domain: { type: string, description: Only beside a link's code. }
              <<: *figures
        next_cursor: { type: string }
        complete_from: &completeFrom
          type: string
          format: date-time
          description: >-
            Set if the range reaches back to an earlier release's statistics, which are only sums. Before this time there are no
            single clicks, visitors, rules or sources, and nothing for a question that joins two of a click's details.
    ClickPage:
      type: object
      required: [clicks]
      properties:
        clicks:
          type: array
          items:
            type: object
            required: [id, time, domain, code, owner, external_id, bot, referrer, country, browser, device, system, rule, source, visitor]
            properties:
              id: { type: string, description: "On a link with track_conversions, the visitor's sl_id." }
              time: { type: string, format: date-time }
              domain: { type: string }
              code: { type: string }
              owner: { type: string }
              external_id: { type: string }
              bot: { type: boolean }
              referrer: { type: string }
              country: { type: string }
              browser: { type: string }
              device: { type: string }
              system: { type: string }
              rule: { type: integer }
              source: { type: string, enum: [link, qr] }
              visitor: { type: string, description: "The same for one person's clicks on one UTC day, and empty for a bot." }
        next_cursor: { type: string }
        complete_from: *completeFrom
    Stats:
      type: object
      description: The clicks of a link, a tag or an owner.
      required: [code, clicks, bot_clicks, imported_clicks, tz, days, hours, hours_from, referrers, browsers, devices, countries, systems, ranked]
      properties:
        domain: { type: string, description: Left out for the default domain. }
        code: { type: string, description: Empty for a tag or an owner. }
        owner: { type: string, description: Only for a tag or an owner. }
        tag: { type: string }
        clicks: { type: integer, description: "All but bots', with the imported ones." }
        bot_clicks: { type: integer }
        imported_clicks: { type: integer, description: "0 for a range. For a tag, those of the links that have it now." }
        tz: { type: string }
        from: { type: string, format: date-time, description: "The range's first moment, if one was asked for." }
        to: { type: string, format: date-time, description: "The first moment after the range, if one was asked for." }
        rounded_before:
          type: string
          format: date-time
          description: >-
            Set if an earlier release kept some clicks before this time by their quarter of an hour, UTC hour or day, and that
            is too coarse for this answer. Each such period counts at its middle, and a day is left out of hours.
        kept_from:
          type: string
          format: date-time
          description: Set if the answer reaches back to clicks before this time, whose days an earlier release did not keep. A range leaves them out.
        days:
          type: array
          description: The days in tz that had a click, oldest first. With no range, the latest 400.
          items:
            type: object
            required: [date, clicks, bot_clicks]
            properties:
              date: { type: string, format: date }
              clicks: { type: integer }
              bot_clicks: { type: integer }
        hours:
          type: array
          description: The hours in tz that had a click, from hours_from on, oldest first.
          items:
            type: object
            required: [start, clicks, bot_clicks]
            properties:
              start: { type: string, format: date-time }
              clicks: { type: integer }
              bot_clicks: { type: integer }
        hours_from: { type: string, format: date-time, description: "7 days before the end or, with from, up to 31." }
        referrers: { $ref: "#/components/schemas/Ranking" }
        browsers: { $ref: "#/components/schemas/Ranking" }
        devices: { $ref: "#/components/schemas/Ranking" }
        countries: { $ref: "#/components/schemas/Ranking" }
        systems: { $ref: "#/components/schemas/Ranking" }
        ranked:
          type: object
          description: >-
            What the rankings cover. That is the range, widened only for an earlier release's statistics. Each ranking and its
            remainder add up to these clicks.
          required: [clicks, referrers, browsers, devices, countries, systems]
          properties:
            from: { type: string, format: date-time }
            to: { type: string, format: date-time }
            clicks: { type: integer }
            referrers: { $ref: "#/components/schemas/Remainder" }
            browsers: { $ref: "#/components/schemas/Remainder" }
            devices: { $ref: "#/components/schemas/Remainder" }
            countries: { $ref: "#/components/schemas/Remainder" }
            systems: { $ref: "#/components/schemas/Remainder" }
    Remainder:
      type: object
      description: The clicks of people that a ranking doesn't list.
      required: [unknown, other]
      properties:
        direct: { type: integer, description: "Only for referrers: visits that named no host." }
        unknown: { type: integer, description: "Visitors who didn't show it, and imported clicks." }
        other: { type: integer, description: Those with a name that is not listed. }
    Ranking:
      type: array
      maxItems: 20
      description: The top names by clicks. Bots and the unknown are left out.
      items:
        type: object
        required: [name, clicks]
        properties:
          name: { type: string }
          clicks: { type: integer }
    YourlsAction: { type: string, enum: [shorturl, expand, url-stats, stats, db-stats, version] }
    YourlsFormat: { type: string, enum: [xml, json, jsonp, simple], description: "By default, xml. Any other word, such as JSON in capitals, means simple. Statistics have no simple form." }
    YourlsRequest:
      type: object
      required: [action]
      properties:
        signature: { type: string, description: The API key. }
        username: { type: string, description: "With any value, it lets password hold the key in place of signature." }
        password: { type: string }
        action: { $ref: "#/components/schemas/YourlsAction" }
        format: { $ref: "#/components/schemas/YourlsFormat" }
        url: { type: string, description: For shorturl. }
        keyword: { type: string, description: "For shorturl: an alias." }
        title: { type: string, description: For shorturl. }
        shorturl: { type: string, description: "For expand and url-stats: a keyword or a short URL." }
        filter: { type: string, description: "For stats: top, bottom, last or rand." }
        limit: { type: integer, description: "For stats: how many links to rank." }
        start: { type: integer, description: "For stats: how many to skip." }
        callback: { type: string, description: For the format jsonp. It may also be called jsonp. }
        db: { type: integer, description: "For version: 1 adds db_version." }
    YourlsAnswer:
      type: object
      description: Each action gives some of these fields.
      properties:
        status: { type: string, description: "success from shorturl, or fail from any refusal." }
        code:
          type: string
          description: >-
            The kind of refusal, which is error:keyword, error:nourl, error:noloop, error:request, error:auth (403),
            error:notfound (404), error:flood (429) or error:db (5xx).
        message: { type: string }
        statusCode: { type: string }
        errorCode: { type: string }
        warning: { type: string }
        shorturl: { type: string, description: From shorturl and expand. }
        title: { type: string, description: From shorturl and expand. }
        url: { $ref: "#/components/schemas/YourlsLink" }
        keyword: { type: string, description: From expand. }
        longurl: { type: string, description: From expand. }
        link: { $ref: "#/components/schemas/YourlsLink" }
        links: { type: object, additionalProperties: { $ref: "#/components/schemas/YourlsLink" }, description: "From stats: link_1, link_2 and so on." }
        stats: { $ref: "#/components/schemas/YourlsTotals" }
        db-stats: { $ref: "#/components/schemas/YourlsTotals" }
        version: { type: string }
        db_version: { type: string }
    YourlsLink:
      type: object
      description: From shorturl it has keyword and date. In statistics it has shorturl, timestamp and clicks instead. Times are in UTC.
      properties:
        url: { type: string }
        title: { type: string }
        ip: { type: string, description: Always empty. }
        keyword: { type: string }
        date: { type: string }
        shorturl: { type: string }
        timestamp: { type: string }
        clicks: { type: integer }
    YourlsTotals: { type: object, properties: { total_links: { type: integer }, total_clicks: { type: integer } } }
    ShlinkHealth:
      type: object
      properties:
        status: { type: string, description: pass or fail. }
        version: { type: string }
        server: { type: string }
        links: { type: object, additionalProperties: { type: string } }
    ShlinkSettings:
      type: object
      properties: &shlinkSettings
        longUrl: { type: string }
        title: { type: string, nullable: true }
        tags: *strings
        forwardQuery: { type: boolean, description: True unless it is given. }
        <<: &shlinkLimits
          validSince: { type: string, format: date-time, nullable: true }
          validUntil: { type: string, format: date-time, nullable: true }
          maxVisits: { type: integer, format: int64, nullable: true }
    ShlinkNewLink:
      type: object
      required: [longUrl]
      properties:
        <<: *shlinkSettings
        customSlug:
          type: string
          description: >-
            An exact code. Spaces become dashes, and slashes at either end are removed.
        pathPrefix: { type: string, description: It is put before the slug or the random code. }
        shortCodeLength: { type: integer, minimum: 4, maximum: 64, nullable: true, description: That of a random code. }
        domain: { type: string }
        findIfExists:
          type: boolean
          description: >-
            Give the newest link that has the same URL, domain, times, limit and forwarding, and the same title and tags
            if they are given. If there is none, make one that is reused, as for YOURLS.
    ShlinkLink:
      type: object
      required: [shortCode, shortUrl, longUrl]
      properties:
        shortCode: { type: string }
        shortUrl: { type: string }
        longUrl: { type: string }
        dateCreated: { type: string, format: date-time, nullable: true }
        visitsSummary: { $ref: "#/components/schemas/ShlinkVisits" }
        meta: { type: object, properties: *shlinkLimits }
        tags: *strings
        domain: { type: string, nullable: true }
        title: { type: string, nullable: true }
        crawlable: { type: boolean }
        forwardQuery: { type: boolean }
        hasRedirectRules: { type: boolean }
        warning: { type: string }
    ShlinkVisits: { type: object, properties: { total: { type: integer }, nonBots: { type: integer }, bots: { type: integer } } }
    ShlinkVisitPage:
      type: object
      required: [visits]
      properties:
        visits:
          type: object
          properties:
            data: { type: array, items: { $ref: "#/components/schemas/ShlinkVisit" } }
            pagination: { $ref: "#/components/schemas/ShlinkPagination" }
    ShlinkVisit:
      type: object
      properties:
        date: { type: string, format: date-time }
        referer: { type: string, description: "Only its host is kept, so it is given as https://HOST/." }
        userAgent: { type: string, description: "The header is not kept. This names the browser and the system, as in Firefox (Windows NT)." }
        potentialBot: { type: boolean }
        visitedUrl: { type: string, description: The link's short URL. }
        visitLocation:
          type: object
          nullable: true
          description: Only the country is known, and the other fields are empty.
          properties:
            countryCode: { type: string }
            countryName: { type: string }
            regionName: { type: string }
            cityName: { type: string }
            timezone: { type: string }
            latitude: { type: number }
            longitude: { type: number }
            isEmpty: { type: boolean }
    ShlinkTag:
      type: object
      properties: { tag: { type: string }, shortUrlsCount: { type: integer }, visitsSummary: { $ref: "#/components/schemas/ShlinkVisits" } }
    ShlinkPagination:
      type: object
      properties:
        currentPage: { type: integer }
        pagesCount: { type: integer }
        itemsPerPage: { type: integer }
        itemsInCurrentPage: { type: integer }
        totalItems: { type: integer }
    ShlinkDomain:
      type: object
      properties: { domain: { type: string }, isDefault: { type: boolean }, redirects: { $ref: "#/components/schemas/ShlinkRedirects" } }
    ShlinkRedirects:
      type: object
      properties:
        baseUrlRedirect: { type: string, nullable: true }
        invalidShortUrlRedirect: { type: string, nullable: true }
        regular404Redirect: { type: string, nullable: true, description: "The same setting as invalidShortUrlRedirect. Of two values, an edit takes the URL that is new." }
    ShlinkProblem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: { type: string, example: "https://shlink.io/api/error/non-unique-slug" }
        title: { type: string }
        status: { type: integer }
        detail: { type: string }
        invalidElements: *strings
        shortCode: { type: string }
        customSlug: { type: string }
        domain: { type: string }
