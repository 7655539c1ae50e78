/* A mail through SMTP. The order has to, subject, body and identity. */
#include "effects/job.h"

#include "base/mailbox.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "effects/url.h"

#include <sodium.h>
#include <stdlib.h>

#define MAIL_TIMEOUT_MS (2 * MINUTE_MS)

enum { LINE_COLUMNS = 76, WORD_BYTES = 39, SMTP_LOGIN_REQUIRED = 530 };

struct mail {
    struct buffer text;
    size_t sent_bytes;
    struct curl_slist *recipients;
};

static bool is_plain(const char *text) {
    for (const char *at = text; *at; at++)
        if (*at < ' ' || *at > '~')
            return false;
    return strlen(text) < LINE_COLUMNS - 10 && !strstr(text, "=?");
}

/* RFC 2047: each word holds whole characters, and has a line of its own. */
static void add_encoded_words(struct buffer *out, const char *text) {
    while (*text) {
        size_t length = utf8_valid_prefix(text, strnlen(text, WORD_BYTES));
        buffer_add_text(out, "=?UTF-8?B?");
        text_add_base64(out, text, length = MAX_OF(length, 1));
        text += length;
        buffer_add_text(out, *text ? "?=\r\n " : "?=");
    }
}

static void add_mailbox(struct buffer *out, const char *mailbox) {
    const char *opening = strrchr(mailbox, '<');
    char *name =
        text_trim(out->arena, arena_copy(out->arena, mailbox, opening ? (size_t)(opening - mailbox) : 0));
    if (strlen(name) >= 2 && name[0] == '"' && text_ends_with(name, "\""))
        name = arena_copy(out->arena, name + 1, strlen(name) - 2);
    if (*name && is_plain(name) && !strpbrk(name, "\"\\"))
        buffer_format(out, "\"%s\"", name);
    else
        add_encoded_words(out, name);
    buffer_format(out, *name ? " <%s>" : "%s", mailbox_address(out->arena, mailbox));
}

static void add_quoted_printable(struct buffer *out, const char *text) {
    for (size_t column = 0; *text; text++) {
        if (*text == '\n' || *text == '\r') {
            text += text[0] == '\r' && text[1] == '\n';
            buffer_add_text(out, "\r\n");
            column = 0;
            continue;
        }
        bool is_literal =
            *text == ' ' ? !strchr("\r\n", text[1]) : *text > ' ' && *text <= '~' && *text != '=';
        size_t width = is_literal ? 1 : 3;
        if (column + width >= LINE_COLUMNS) {
            buffer_add_text(out, "=\r\n");
            column = 0;
        }
        if (is_literal)
            buffer_add_char(out, *text);
        else
            buffer_format(out, "=%02X", (unsigned char)*text);
        column += width;
    }
    if (!text_ends_with(buffer_text(out), "\r\n"))
        buffer_add_text(out, "\r\n");
}

static void add_date_and_id(struct buffer *out, const char *identity, const char *sender) {
    struct civil_time now = civil_from_time(wall_clock_ms());
    unsigned char hash[16];
    char hex[2 * sizeof hash + 1];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)identity, strlen(identity), NULL, 0);
    buffer_format(out, "Date: %.3s, %02d %.3s %04d %02d:%02d:%02d +0000\r\n",
                  &"SunMonTueWedThuFriSat"[3 * now.weekday], now.day,
                  &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * (now.month - 1)], now.year, now.hour,
                  now.minute, now.second);
    buffer_format(out, "Message-ID: <%s%s>\r\n", sodium_bin2hex(hex, sizeof hex, hash, sizeof hash),
                  strchr(sender, '@'));
}

static void free_recipients(void *mail) {
    curl_slist_free_all(((struct mail *)mail)->recipients);
}

static void compose(struct job *job, struct mail *mail, const char *sender) {
    struct buffer *out = &mail->text;
    const char *subject = value_text_or_empty(job->order, "subject");
    json_t *each;
    size_t i;
    add_date_and_id(out, value_text_or_empty(job->order, "identity"), sender);
    buffer_add_text(out, "From: ");
    add_mailbox(out, job->loop->options.mail_from);
    json_array_foreach(json_object_get(job->order, "to"), i, each) {
        const char *mailbox = value_as_text(out->arena, each),
                   *address = mailbox_address(out->arena, mailbox);
        if (!address)
            continue;
        buffer_add_text(out, mail->recipients ? ",\r\n " : "\r\nTo: ");
        add_mailbox(out, mailbox);
        mail->recipients =
            allocated(curl_slist_append(mail->recipients, arena_format(out->arena, "<%s>", address)));
    }
    buffer_add_text(out, "\r\nSubject: ");
    if (is_plain(subject))
        buffer_add_text(out, subject);
    else
        add_encoded_words(out, subject);
    buffer_add_text(out, "\r\nAuto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\nContent-Type: "
                         "text/plain; charset=utf-8\r\n"
                         "Content-Transfer-Encoding: quoted-printable\r\n\r\n");
    add_quoted_printable(out, value_text_or_empty(job->order, "body"));
}

static size_t on_read(char *bytes, size_t size, size_t count, void *context) {
    struct mail *mail = context;
    size_t length = MIN_OF(size * count, mail->text.length - mail->sent_bytes);
    memcpy(bytes, mail->text.data + mail->sent_bytes, length);
    mail->sent_bytes += length;
    return length;
}

static void on_sent(struct job *job) {
    long code = 0;
    bool is_passing;
    const char *problem = transfer_problem(job, MAIL_TIMEOUT_MS, &is_passing);
    curl_easy_getinfo(job->transfer, CURLINFO_RESPONSE_CODE, &code);
    if (problem)
        job_fail(job, is_passing && code < 500 && (code >= 400 || job->result != CURLE_USE_SSL_FAILED),
                 "the mail was not sent: %s%s%s", problem,
                 code >= 400 ? arena_format(&job->arena, " (the server answered %ld)", code) : "",
                 job->result == CURLE_LOGIN_DENIED || code == SMTP_LOGIN_REQUIRED
                     ? "; check the user in --smtp, and TARRY_SMTP_PASSWORD"
                     : "");
    else
        job_end(job, value_new_object(&job->arena));
}

/* STARTTLS is used if the server offers it. A password leaves this machine only inside it, so a server on
 * loopback is not reached through a proxy. */
static void secure(struct job *job, const char *text) {
    CURLU *url = url_parser(&job->arena);
    if (curl_url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK)
        allocated(NULL);
    const char *host = url_part(&job->arena, url, CURLUPART_HOST, 0);
    bool is_own =
        text_equal(host, "127.0.0.1") || keyword_equal(host, "localhost") || text_equal(host, "[::1]");
    bool has_login = strchr(text, '@');
    curl_easy_setopt(job->transfer, CURLOPT_USE_SSL,
                     (long)(has_login && !is_own ? CURLUSESSL_ALL : CURLUSESSL_TRY));
    if (is_own && curl_easy_setopt(job->transfer, CURLOPT_NOPROXY, "*") != CURLE_OK)
        allocated(NULL);
}

void mail_begin(struct job *job) {
    const struct performer_options *options = &job->loop->options;
    if (!options->smtp_url) {
        json_t *outcome = value_new_object(&job->arena);
        value_put_text(outcome, "error",
                       "no mail can be sent, because the engine was started without --smtp");
        value_put(outcome, "is_not_set_up", json_true());
        job_end(job, outcome);
        return;
    }
    const char *sender = mailbox_address(&job->arena, options->mail_from),
               *password = getenv("TARRY_SMTP_PASSWORD");
    struct mail *mail = job->own = ARENA_NEW(&job->arena, struct mail);
    mail->text.arena = &job->arena;
    arena_defer(&job->arena, free_recipients, mail);
    compose(job, mail, sender);
    CURL *transfer = transfer_prepare(job, options->smtp_url, MAIL_TIMEOUT_MS);
    curl_easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "smtp,smtps");
    secure(job, options->smtp_url);
    curl_easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT, 20L);
    curl_easy_setopt(transfer, CURLOPT_MAIL_FROM, arena_format(&job->arena, "<%s>", sender));
    curl_easy_setopt(transfer, CURLOPT_MAIL_RCPT, mail->recipients);
    curl_easy_setopt(transfer, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(transfer, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(transfer, CURLOPT_READDATA, mail);
    if (password && *password)
        curl_easy_setopt(transfer, CURLOPT_PASSWORD, password);
    transfer_start_aside(job, on_sent);
}

static bool is_smtp_url(const char *text) {
    CURLU *url = curl_url();
    bool is_valid = curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    curl_url_cleanup(url);
    return is_valid && (keyword_starts_with(text, "smtp://") || keyword_starts_with(text, "smtps://"));
}

bool mail_check_options(const struct performer_options *options, struct error *error) {
    if (!options->smtp_url)
        return true;
    if (!is_smtp_url(options->smtp_url))
        return error_set(
            error, ERROR_INVALID,
            "--smtp must be like smtp://user@host:587 or smtps://user@host; write an @ in the user as %%40");
    struct arena arena = {0};
    bool is_valid = options->mail_from && mailbox_address(&arena, options->mail_from);
    arena_free(&arena);
    return is_valid || error_set(error, ERROR_INVALID, "--smtp needs the sender's address in --mail-from");
}
