package io.github.ulda4j.jetty.internal.host;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jetty.session.ManagedSession;
import org.eclipse.jetty.session.SessionData;
import org.eclipse.jetty.session.SessionManager;
import org.jspecify.annotations.Nullable;

/** A session that Jetty keeps, in memory or in a store that several servers share. */
final class JettySessionLogin extends SessionLogin {
  /** A session in Jetty's cache, and the values of its login's attributes at the last check. */
  private record Cached(ManagedSession session, Map<String, @Nullable Object> values) {}

  private final SessionManager manager;
  private final String id;
  private final String extendedId;
  private volatile @Nullable Cached cached;

  /** Whether the cache has dropped the session object that the handshake saw. */
  private boolean evicted;

  JettySessionLogin(ManagedSession session, String id, LoginAttributes attributes) {
    super(attributes, session.getMaxInactiveInterval());
    this.manager = session.getSessionManager();
    this.id = id;
    this.extendedId = manager.getSessionIdManager().getExtendedId(id, null);
    this.cached = new Cached(session, Map.of());
  }

  @Override
  @Nullable Kept find(boolean touch) throws Exception {
    Cached last = cached;
    ManagedSession session = touch ? touch() : last == null ? null : last.session();
    evicted |= last == null || !last.session().isResident();
    if (session != null && session.isResident() && session.isValid()) {
      return look(session);
    }
    cached = null;
    if (touch && session == null) {
      return null;
    }
    // Getting a session through the cache would renew it, so the store is read directly.
    SessionData stored = manager.getSessionCache().getSessionDataStore().load(id);
    return stored == null ? null : describe(stored);
  }

  /** Does what Jetty does at the beginning and the end of a request. */
  private @Nullable ManagedSession touch() throws Exception {
    ManagedSession session = manager.getManagedSession(extendedId);
    if (session != null) {
      try {
        session.access(System.currentTimeMillis());
      } finally {
        manager.complete(session);
      }
    }
    return session;
  }

  private @Nullable Kept look(ManagedSession session) {
    SessionData data = session.getSessionData();
    Map<String, @Nullable Object> values = new HashMap<>();
    attributes.names().forEach(name -> values.put(name, data.getAttribute(name)));
    cached = new Cached(session, values);
    // A new login gives the session a new ID, and the handshake's cookie is then worth nothing.
    return id.equals(data.getId()) ? new Kept(values::get, evicted, describe(data).end()) : null;
  }

  private static Kept describe(SessionData data) {
    long expiry = data.getExpiry();
    return new Kept(data::getAttribute, true, expiry > 0 ? Instant.ofEpochMilli(expiry) : null);
  }

  /**
   * Makes a logout on this server count from the next command or message on. It reads only what
   * takes no lock, since Jetty holds a session's lock while it writes to its store.
   */
  @Override
  @SuppressWarnings("ReferenceEquality") // An equals method is the host's code, which could block.
  public boolean looksChanged() {
    Cached last = cached;
    if (last == null) {
      return false;
    }
    SessionData data = last.session().getSessionData();
    for (Map.Entry<String, @Nullable Object> value : last.values().entrySet()) {
      if (data.getAttribute(value.getKey()) != value.getValue()) {
        return true;
      }
    }
    return !last.session().isResident() || !id.equals(data.getId());
  }
}
