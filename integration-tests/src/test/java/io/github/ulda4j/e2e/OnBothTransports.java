package io.github.ulda4j.e2e;

import io.github.ulda4j.testkit.Transport;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a test once over WebSocket and once over polling. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(
    value = Transport.class,
    names = {"WEBSOCKET", "POLLING"})
@interface OnBothTransports {}
