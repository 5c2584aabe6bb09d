*** Settings ***
Documentation       An attachment is kept in memory or in a temporary file.
Library             sessionspec.Keywords


*** Test Cases ***
A picture is still there two processes later
    [Tags]    ATTACH-1    since.1.1
    A session "album" with 1 turn
    "album" takes a turn with an attachment
    The implementation is killed
    "album" takes a turn
    The implementation restarts
    "album" keeps its attachments
    The next turn bears that out
