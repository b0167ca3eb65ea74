package io.github.ulda4j.examples.notes.browser;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** Marks a test that needs the DevTools protocol, to drag a file or to be an input method. */
@Retention(RetentionPolicy.RUNTIME)
@DisabledIfSystemProperty(named = "notes.browser", matches = "firefox")
@interface ChromiumOnly {}
