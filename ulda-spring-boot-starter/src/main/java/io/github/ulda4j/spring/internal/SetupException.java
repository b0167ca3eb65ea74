package io.github.ulda4j.spring.internal;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** The application is set up in a way that the server cannot work with. */
final class SetupException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  private final String problem;
  private final String remedy;

  SetupException(String problem, String remedy) {
    super(problem + " " + remedy);
    this.problem = problem;
    this.remedy = remedy;
  }

  /** Makes Spring Boot print the problem and its remedy in place of a stack trace. */
  static final class Analyzer extends AbstractFailureAnalyzer<SetupException> {
    @Override
    protected FailureAnalysis analyze(Throwable root, SetupException cause) {
      return new FailureAnalysis(cause.problem, cause.remedy, cause);
    }
  }
}
