package io.github.ulda4j.postgres.internal.journal;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A delivery's connection as the host's consumer gets it, which cannot end the transaction. */
record LentConnection(Connection connection) implements InvocationHandler {
  private static final Set<String> ENDINGS = Set.of("commit", "rollback", "setAutoCommit");

  static Connection of(Connection connection) {
    return (Connection)
        Proxy.newProxyInstance(
            LentConnection.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            new LentConnection(connection));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    String name = method.getName();
    if (ENDINGS.contains(name)) {
      throw new SQLException(
          "a journal consumer may not call " + name + ": it returns to commit, or throws");
    }
    try {
      return switch (name) {
        case "close" -> null;
        case "getAutoCommit" -> false;
        case "equals" -> arguments != null && arguments[0] == proxy;
        default -> method.invoke(connection, arguments);
      };
    } catch (InvocationTargetException e) {
      throw e.getCause() == null ? e : e.getCause();
    }
  }
}
