package io.github.ulda4j.examples.embedded;

import java.security.Principal;
import java.security.PublicKey;

/**
 * One device's login. It is kept in the HTTP session, and is the principal of its connections.
 *
 * @param key the device's Ed25519 key, with which it signs its updates
 */
record Login(String user, PublicKey key) implements Principal {
  static final String ATTRIBUTE = "login";

  @Override
  public String getName() {
    return user;
  }
}
