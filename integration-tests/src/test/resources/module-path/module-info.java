module app {
  requires io.github.ulda4j.jetty;
  requires io.github.ulda4j.postgres;
}
