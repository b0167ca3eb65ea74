/** The plugin interfaces, in-memory storage and the command pipeline. */
@SuppressWarnings("module") // The modules that get the internals are compiled after this one.
module io.github.ulda4j {
  requires transitive org.jspecify;
  requires static com.google.errorprone.annotations;
  requires java.management;
  requires jdk.management;
  requires org.slf4j;

  exports io.github.ulda4j;
  exports io.github.ulda4j.admin;
  exports io.github.ulda4j.storage;
  exports io.github.ulda4j.internal.budget to
      io.github.ulda4j.jetty;
  exports io.github.ulda4j.internal.concurrency to
      io.github.ulda4j.jetty;
  exports io.github.ulda4j.internal.journal to
      io.github.ulda4j.jetty;
  exports io.github.ulda4j.internal.heap to
      io.github.ulda4j.jetty;
  exports io.github.ulda4j.internal.protocol to
      io.github.ulda4j.jetty,
      io.github.ulda4j.testkit;
  exports io.github.ulda4j.internal.router to
      io.github.ulda4j.jetty;
  exports io.github.ulda4j.internal.session to
      io.github.ulda4j.jetty;
  exports io.github.ulda4j.internal.settings to
      io.github.ulda4j.jetty;
  exports io.github.ulda4j.internal.stages.publish to
      io.github.ulda4j.jetty;
}
