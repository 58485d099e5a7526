#include "wire/cipher.h"

#include <endian.h>
#include <string.h>

struct key key_random(void)
{
    struct key key;
    randombytes_buf(key.bytes, sizeof key.bytes);
    return key;
}

struct key_text key_to_text(const struct key *key)
{
    struct key_text text;
    sodium_bin2hex(text.hex, sizeof text.hex, key->bytes, sizeof key->bytes);
    return text;
}

bool key_from_text(struct key *key, const char *hex)
{
    size_t bytes = 0;
    return hex && sodium_hex2bin(key->bytes, sizeof key->bytes, hex, strlen(hex), NULL, &bytes, NULL) == 0 &&
           bytes == sizeof key->bytes;
}

struct key_pair key_pair_random(void)
{
    struct key_pair pair;
    crypto_box_keypair(pair.public_key.bytes, pair.secret_key.bytes);
    return pair;
}

bool key_agree(struct key *secret, const struct key_pair *ours, const struct key *theirs)
{
    return crypto_box_beforenm(secret->bytes, theirs->bytes, ours->secret_key.bytes) == 0;
}

/* The direction is part of it, or a peer could echo our own nonce and frames back to us. */
static struct key derive(const struct key *secret, const struct key *sender, const struct key *receiver,
                         bool from_client)
{
    struct key input[] = {*sender, *receiver, {{from_client}}};
    struct key key;
    crypto_generichash(key.bytes, sizeof key.bytes, (const unsigned char *)input, sizeof input, secret->bytes,
                       sizeof secret->bytes);
    return key;
}

struct cipher cipher_start(const struct key *secret, const struct key *our_nonce,
                           const struct key *their_nonce, bool is_client)
{
    return (struct cipher){.sending = derive(secret, our_nonce, their_nonce, is_client),
                           .receiving = derive(secret, their_nonce, our_nonce, !is_client)};
}

void cipher_seal(struct cipher *cipher, unsigned char *frame, size_t bytes)
{
    uint64_t number[crypto_secretbox_NONCEBYTES / sizeof(uint64_t)] = {htole64(cipher->sent++)};
    unsigned char *text = frame + CIPHER_TAG_BYTES;
    crypto_secretbox_detached(text, frame, text, bytes - CIPHER_TAG_BYTES, (unsigned char *)number,
                              cipher->sending.bytes);
}

bool cipher_open(struct cipher *cipher, unsigned char *frame, size_t bytes)
{
    uint64_t number[crypto_secretbox_NONCEBYTES / sizeof(uint64_t)] = {htole64(cipher->received++)};
    unsigned char *text = frame + CIPHER_TAG_BYTES;
    return bytes >= CIPHER_TAG_BYTES &&
           crypto_secretbox_open_detached(text, text, frame, bytes - CIPHER_TAG_BYTES,
                                          (unsigned char *)number, cipher->receiving.bytes) == 0;
}
