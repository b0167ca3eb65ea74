package io.github.ulda4j.simulation;

import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** A server's log, which prints nothing and fails the run on an exception that nobody injected. */
final class ErrorLog extends LegacyAbstractLogger {
  private static final long serialVersionUID = 1;

  private final transient World world;

  ErrorLog(World world) {
    this.world = world;
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level, Marker marker, String pattern, Object[] arguments, Throwable failure) {
    String line = MessageFormatter.basicArrayFormat(pattern, arguments);
    if (line.startsWith("The server") || !Injected.class.getName().equals(failure.getMessage())) {
      throw world.broken(Rule.NO_INTERNAL_ERROR, line, failure);
    }
  }

  @Override
  protected String getFullyQualifiedCallerName() {
    return null;
  }

  @Override
  public boolean isErrorEnabled() {
    return true;
  }

  @Override
  public boolean isWarnEnabled() {
    return false;
  }

  @Override
  public boolean isInfoEnabled() {
    return false;
  }

  @Override
  public boolean isDebugEnabled() {
    return false;
  }

  @Override
  public boolean isTraceEnabled() {
    return false;
  }
}
