package io.github.ulda4j.jetty.internal.host;

import org.eclipse.jetty.server.Handler;

/**
 * The handlers that matter to a login. They are told apart by the names of their classes, because a
 * host need not have the jars that define them.
 */
enum HandlerKind {
  SESSIONS("session\\.AbstractSessionManager"),
  SECURITY("security\\.SecurityHandler"),
  SERVLETS("ee\\d+\\.servlet\\.ServletHandler"),
  EE10_CONTEXT("ee10\\.servlet\\.ServletContextHandler"),
  EE11_CONTEXT("ee11\\.servlet\\.ServletContextHandler"),
  UNSUPPORTED_CONTEXT(
      "ee\\d+\\.(servlet\\.ServletContextHandler|nested\\.ContextHandler\\$CoreContextHandler)"),
  OTHER("server\\.Handler\\$Abstract");

  private static final ClassValue<HandlerKind> BY_CLASS =
      new ClassValue<>() {
        @Override
        protected HandlerKind computeValue(Class<?> type) {
          for (HandlerKind kind : values()) {
            if (type.getName().matches("org\\.eclipse\\.jetty\\." + kind.className)) {
              return kind;
            }
          }
          return type.getSuperclass() == null ? OTHER : get(type.getSuperclass());
        }
      };

  private final String className;

  HandlerKind(String className) {
    this.className = className;
  }

  static HandlerKind of(Handler handler) {
    return BY_CLASS.get(handler.getClass());
  }

  boolean isSessionsOrSecurity() {
    return this == SESSIONS || this == SECURITY;
  }

  boolean isServletContext() {
    return this == EE10_CONTEXT || this == EE11_CONTEXT || this == UNSUPPORTED_CONTEXT;
  }
}
