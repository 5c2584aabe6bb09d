*** Settings ***
Documentation       A process that shuts down saves the session as it last saw it.
Library             sessionspec.Keywords


*** Test Cases ***
Two windows on one session are closed one after the other
    [Tags]    RACE-1    since.1.1
    A session "shared" with 1 turn
    Two turns of "shared" overlap in two processes
    The second process shuts down
    The implementation restarts
    "shared" holds its conversation
    The next turn bears that out
