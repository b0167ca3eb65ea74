package io.github.ulda4j.jetty.internal.host;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.session.Session;
import org.springframework.session.SessionRepository;

/** A session that Spring Session keeps. This class is loaded only in a host that has it. */
final class SpringSessionLogin<S extends Session> extends SessionLogin {
  /** Spring Session's filter gives each request its repository under this name. */
  static final String REPOSITORY_ATTRIBUTE = "org.springframework.session.SessionRepository";

  private final SessionRepository<S> repository;
  private final String id;

  private SpringSessionLogin(
      SessionRepository<S> repository, String id, LoginAttributes attributes, int maxInactive) {
    super(attributes, maxInactive);
    this.repository = repository;
    this.id = id;
  }

  static SessionLogin of(
      Object repository, String id, LoginAttributes attributes, int maxInactive) {
    return new SpringSessionLogin<>((SessionRepository<?>) repository, id, attributes, maxInactive);
  }

  @Override
  @Nullable Kept find(boolean touch) {
    S session = repository.findById(id);
    if (session == null || session.isExpired()) {
      return null;
    }
    if (touch) {
      session.setLastAccessedTime(Instant.now());
      repository.save(session);
    }
    return new Kept(
        session::getAttribute,
        true,
        endAfter(session.getLastAccessedTime(), session.getMaxInactiveInterval()));
  }
}
