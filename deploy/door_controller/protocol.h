// The controller's half of the door protocol. It only ever answers.
#pragma once
#include "lamps.h"
#include "line.h"
#include "wiegand.h"

namespace protocol {

const uint8_t MAC_BYTES = 16, CHALLENGE_BYTES = 16, NONCE_BYTES = 8;

Blake2s sessionMac;
bool inSession;
Timer hostAlive, pairingWindow;
Switch pairButton;
uint32_t sessions;  // in this epoch
uint32_t count, grantCount;
PGM_P verdict;

void begin() { pairButton.begin(PAIR_PIN); }

void endSession() {
  inSession = false;
  lamps::show("idle");
}

void tick() {
  if (inSession && !hostAlive.running()) endSession();
  pairingWindow.running();
  // A press, not a level: a jammed button must not leave the controller open to pairing.
  if (pairButton.pressed()) pairingWindow.start(PAIRING_WINDOW_MS);
}

void computeMac(uint32_t number, const char *text, uint8_t length, uint8_t *mac) {
  Blake2s hash = sessionMac;
  hash.add(&number, sizeof number);
  hash.add(text, length);
  memcpy(mac, hash.finish(), MAC_BYTES);
}

void sealAndSend() {
  uint8_t mac[MAC_BYTES];
  computeMac(count, line::outgoing, line::outgoingLength, mac);
  line::addHex(mac, MAC_BYTES);
  line::send();
}

// Cuts the MAC off `body`. The time taken does not depend on where a wrong one differs.
bool verify(char *body, uint32_t number) {
  uint8_t given[MAC_BYTES], expected[MAC_BYTES], difference = 0;
  char *comma = strrchr(body, ',');
  if (!line::parseHex(comma + 1, given, MAC_BYTES)) return false;
  *comma = 0;
  computeMac(number, body, comma - body, expected);
  for (uint8_t i = 0; i < MAC_BYTES; i++) difference |= given[i] ^ expected[i];
  return !difference;
}

void hello(uint16_t sequence, const char *challenge) {
  uint8_t bytes[KEY_BYTES];
  if (!line::parseHex(challenge, bytes, CHALLENGE_BYTES)) return;
  endSession();
  // One write for each reset, however many sessions follow.
  if (!storage::paired || (!sessions && !storage::advanceEpoch())) {
    line::begin(PSTR("UNPAIRED"), sequence);
    line::send();
    return;
  }
  uint32_t nonce[] = {__builtin_bswap32(storage::epoch), __builtin_bswap32(sessions++)};
  line::begin(PSTR("READY"), sequence);
  line::addHex((const uint8_t *)nonce, NONCE_BYTES);

  sessionMac.begin(storage::key, KEY_BYTES);
  sessionMac.add(challenge, 2 * CHALLENGE_BYTES);
  sessionMac.add(line::outgoing + line::outgoingLength - 2 * NONCE_BYTES, 2 * NONCE_BYTES);
  memcpy(bytes, sessionMac.finish(), KEY_BYTES);
  sessionMac.begin(bytes, MAC_BYTES);

  inSession = true;
  hostAlive.start(HOST_TIMEOUT_MS);
  count = sequence;
  grantCount = 0;
  verdict = PSTR("");
  sealAndSend();
}

PGM_P grant(char *fields) {
  uint32_t leftMs = line::nextNumber(fields) - millis();  // huge once the deadline has passed
  line::nextField(fields);                                // the person's id
  if (door::tampered()) return PSTR("tamper");
  if (leftMs > LONGEST_GRANT_LIFE_MS) return PSTR("expired");
  if (door::panelHasStrike) {
    uint8_t card[events::DATA_BYTES];
    if (!line::parseHex(line::nextField(fields), card, sizeof card)) return PSTR("no_card");
    if (card[0] < wiegand::FEWEST_CARD_BITS || card[0] > wiegand::MOST_BITS) return PSTR("no_card");
    if (leftMs < wiegand::sendingMs(card)) return PSTR("expired");
    wiegand::send(card);
    return PSTR("sent");
  }
  if (door::needsRest()) return PSTR("resting");
  door::unlock();
  return PSTR("unlocked");
}

void acknowledge() {
  line::begin(PSTR("ACK"), count);
  line::addNumber(millis());
  line::addWord(door::panelHasStrike ? PSTR("panel") : PSTR("strike"));
  line::addNumber(storage::tampered);
  line::addNumber(grantCount);
  line::addWord(verdict);
  if (const events::Event *event = events::first()) {
    uint8_t masked[MAC_BYTES];
    computeMac(events::oldest, "PAD", 3, masked);
    for (uint8_t i = 0; i < events::DATA_BYTES; i++) masked[i] ^= event->data[i];
    line::addNumber(events::oldest);
    line::addWord(event->what);
    line::addNumber(millis() - event->atMs);
    line::addHex(masked, events::DATA_BYTES);
  } else {
    line::addWord(PSTR("0,,0,"));
  }
  sealAndSend();
}

void sealed(char *body, uint16_t sequence, bool isGrant) {
  // An old line is taken for one a lap ahead, where its MAC is wrong.
  uint32_t number = count + (uint16_t)(sequence - count);
  if (!inSession || number < count || !verify(body, number)) return;
  if (number != count) {  // a retry is only answered
    count = number;
    hostAlive.start(HOST_TIMEOUT_MS);
    line::nextField(body);
    line::nextField(body);
    if (isGrant) {
      grantCount = count;
      verdict = grant(body);
    } else {
      events::heard(line::nextNumber(body));
      lamps::show(line::nextField(body));
    }
  }
  acknowledge();
}

void answerPairing(uint16_t sequence) {
  line::begin(PSTR("PAIRING"), sequence);
  line::addWord(pairingWindow.running() ? PSTR("ready") : PSTR("waiting"));
  line::send();
}

void takeKey(uint16_t sequence, const char *text) {
  uint8_t key[KEY_BYTES];
  if (pairingWindow.running() && line::parseHex(text, key, KEY_BYTES)) {
    pairingWindow.stop();
    endSession();
    if (storage::epoch || storage::advanceEpoch()) storage::pair(key);
  }
  answerPairing(sequence);
}

void handle(char *body) {
  char *rest = strchr(body, ',');
  if (!rest) return;
  uint16_t sequence = strtoul(rest + 1, &rest, 10);
  const char *field = *rest ? rest + 1 : rest;
  auto is = [body](PGM_P start) { return !strncmp_P(body, start, strlen_P(start)); };
  if (is(PSTR("SHOW,"))) sealed(body, sequence, false);
  else if (is(PSTR("GRANT,"))) sealed(body, sequence, true);
  else if (is(PSTR("HELLO,"))) hello(sequence, field);
  else if (is(PSTR("KEY,"))) takeKey(sequence, field);
  else if (is(PSTR("PAIR,"))) answerPairing(sequence);
}

}  // namespace protocol
