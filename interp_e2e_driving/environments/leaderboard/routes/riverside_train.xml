<routes>
  <route id="100" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="227" sun_altitude_angle="-80" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="166.9" y="142.9" z="0" />
      <position x="205" y="115.5" z="0" />
      <position x="210.9" y="70" z="0" />
      <position x="212.5" y="40" z="0" />
      <position x="215" y="-9.9" z="0" />
      <position x="216.2" y="-33.9" z="0" />
      <position x="217" y="-56.9" z="0" />
      <position x="216.3" y="-106.8" z="0" />
      <position x="188.8" y="-144.6" z="0" />
      <position x="139.4" y="-150.8" z="0" />
      <position x="131.4" y="-151.2" z="0" />
      <position x="109.4" y="-152.7" z="0" />
      <position x="59.6" y="-157.2" z="0" />
      <position x="21.8" y="-160.7" z="0" />
      <position x="-3.1" y="-160.6" z="0" />
      <position x="-52.9" y="-156" z="0" />
      <position x="-89.8" y="-152.7" z="0" />
      <position x="-101.8" y="-133.8" z="0" />
      <position x="-101.8" y="-83.8" z="0" />
      <position x="-101.8" y="-60.8" z="0" />
      <position x="-101.8" y="-37.8" z="0" />
      <position x="-115" y="8.6" z="0" />
      <position x="-106.8" y="40.2" z="0" />
      <position x="-116.8" y="49.8" z="0" />
      <position x="-166.8" y="49.8" z="0" />
      <position x="-185.8" y="49.7" z="0" />
      <position x="-194.8" y="39.9" z="0" />
      <position x="-194.8" y="-10.1" z="0" />
      <position x="-194.8" y="-39.1" z="0" />
      <position x="-194.8" y="-62.1" z="0" />
      <position x="-192.4" y="-111.9" z="0" />
      <position x="-183.3" y="-130.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="209.9" y="84.9" z="0" yaw="-85.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="217.4" y="-83.9" z="0" yaw="-90.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="102.5" y="-153.3" z="0" yaw="-174.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-31" y="-158" z="0" yaw="174.8" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="-101.8" y="-111.8" z="0" yaw="90" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_6" type="SignalizedJunctionRightTurn">
        <trigger_point x="-108.5" y="25.3" z="0" yaw="75.9" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-194.8" y="20.9" z="0" yaw="-90" />
      </scenario>
      <scenario name="ParkedObstacle_8" type="ParkedObstacle">
        <trigger_point x="-194.7" y="-81.1" z="0" yaw="-88.5" />
      </scenario>
    </scenarios>
  </route>
  <route id="101" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="244" sun_altitude_angle="35" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="50.7" y="164.2" z="0" />
      <position x="20.7" y="169.8" z="0" />
      <position x="-2.3" y="169.8" z="0" />
      <position x="-48.1" y="154.9" z="0" />
      <position x="-90" y="144.7" z="0" />
      <position x="-99.1" y="133.8" z="0" />
      <position x="-101.7" y="83.9" z="0" />
      <position x="-102.4" y="69.9" z="0" />
      <position x="-103.3" y="39.9" z="0" />
      <position x="-108.7" y="-7.7" z="0" />
      <position x="-98.2" y="-39" z="0" />
      <position x="-87.6" y="-48" z="0" />
      <position x="-37.6" y="-47.1" z="0" />
      <position x="-16.6" y="-46.7" z="0" />
      <position x="-4.4" y="-37.2" z="0" />
      <position x="-0.1" y="-33.1" z="0" />
      <position x="8.2" y="-21.3" z="0" />
      <position x="8.2" y="28.7" z="0" />
      <position x="8.2" y="44.7" z="0" />
      <position x="-1.8" y="54.2" z="0" />
      <position x="-51.8" y="52.1" z="0" />
      <position x="-92.7" y="50.3" z="0" />
      <position x="-103.3" y="39.6" z="0" />
      <position x="-108.4" y="-8" z="0" />
      <position x="-98.3" y="-38.4" z="0" />
      <position x="-111.9" y="-51.8" z="0" />
      <position x="-161.9" y="-51.8" z="0" />
      <position x="-185.9" y="-51.7" z="0" />
      <position x="-201.8" y="-38" z="0" />
      <position x="-201.8" y="12" z="0" />
      <position x="-201.7" y="40" z="0" />
      <position x="-184.1" y="56.8" z="0" />
      <position x="-150.1" y="56.8" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HighwayCutIn_1" type="HighwayCutIn">
        <trigger_point x="-24.3" y="168.5" z="0" yaw="-170.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-104.2" y="29" z="0" yaw="-98.9" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="-31.6" y="-47" z="0" yaw="1" />
      </scenario>
      <scenario name="ParkedObstacle_4" type="ParkedObstacle">
        <trigger_point x="-2.8" y="54.2" z="0" yaw="-177.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-120.9" y="-51.8" z="0" yaw="180" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_6" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-201.8" y="25" z="0" yaw="90" />
      </scenario>
    </scenarios>
  </route>
  <route id="102" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="52" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="36" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-196.3" y="-123" z="0" />
      <position x="-201.8" y="-73.6" z="0" />
      <position x="-201.7" y="-60.6" z="0" />
      <position x="-184.5" y="-48.2" z="0" />
      <position x="-134.5" y="-48.2" z="0" />
      <position x="-111.5" y="-48.2" z="0" />
      <position x="-87.5" y="-48" z="0" />
      <position x="-37.5" y="-47.1" z="0" />
      <position x="-16.5" y="-46.7" z="0" />
      <position x="-4.4" y="-37.2" z="0" />
      <position x="0" y="-33" z="0" />
      <position x="8.2" y="-21.2" z="0" />
      <position x="8.2" y="28.8" z="0" />
      <position x="8.2" y="44.8" z="0" />
      <position x="8.2" y="74.8" z="0" />
      <position x="8.2" y="124.8" z="0" />
      <position x="8.3" y="160.8" z="0" />
      <position x="21.9" y="176.8" z="0" />
      <position x="66.6" y="159.3" z="0" />
      <position x="104.7" y="147.2" z="0" />
      <position x="116.8" y="129.5" z="0" />
      <position x="116.8" y="79.5" z="0" />
      <position x="116.8" y="65.5" z="0" />
      <position x="117.8" y="34.6" z="0" />
      <position x="121.3" y="-15.3" z="0" />
      <position x="122.9" y="-38.3" z="0" />
      <position x="123.5" y="-62.3" z="0" />
      <position x="122.5" y="-112.2" z="0" />
      <position x="122" y="-135.2" z="0" />
      <position x="109.4" y="-152.7" z="0" />
      <position x="59.6" y="-157.2" z="0" />
      <position x="21.8" y="-160.7" z="0" />
      <position x="-3.1" y="-160.6" z="0" />
      <position x="-45" y="-156.8" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-201.8" y="-75.6" z="0" yaw="90" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="-80.5" y="-47.9" z="0" yaw="1" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_3" type="OppositeVehicleRunningRedLight">
        <trigger_point x="8.2" y="29.8" z="0" yaw="90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="35.9" y="176.2" z="0" yaw="-5.3" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_5" type="OppositeVehicleRunningRedLight">
        <trigger_point x="116.8" y="80.5" z="0" yaw="-90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="123.3" y="-74.2" z="0" yaw="-91.1" />
      </scenario>
      <scenario name="ParkedObstacle_7" type="ParkedObstacle">
        <trigger_point x="97.5" y="-153.8" z="0" yaw="-174.8" />
      </scenario>
    </scenarios>
  </route>
  <route id="103" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="7" sun_altitude_angle="75" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-98.2" y="-112.6" z="0" />
      <position x="-98.3" y="-135.6" z="0" />
      <position x="-112.2" y="-151.1" z="0" />
      <position x="-162" y="-147" z="0" />
      <position x="-198.2" y="-117.4" z="0" />
      <position x="-201.8" y="-67.6" z="0" />
      <position x="-201.7" y="-60.6" z="0" />
      <position x="-184.5" y="-48.2" z="0" />
      <position x="-134.5" y="-48.2" z="0" />
      <position x="-110.5" y="-48.2" z="0" />
      <position x="-87.5" y="-48" z="0" />
      <position x="-37.5" y="-47.1" z="0" />
      <position x="-16.5" y="-46.7" z="0" />
      <position x="-4.4" y="-37.2" z="0" />
      <position x="0" y="-33.1" z="0" />
      <position x="8.2" y="-21.2" z="0" />
      <position x="8.2" y="28.8" z="0" />
      <position x="8.2" y="44.8" z="0" />
      <position x="-1.9" y="54.2" z="0" />
      <position x="-51.8" y="52.1" z="0" />
      <position x="-92.8" y="50.3" z="0" />
      <position x="-116.8" y="49.8" z="0" />
      <position x="-166.8" y="49.8" z="0" />
      <position x="-185.8" y="49.7" z="0" />
      <position x="-194.8" y="40" z="0" />
      <position x="-194.8" y="-10" z="0" />
      <position x="-194.8" y="-39" z="0" />
      <position x="-194.8" y="-62" z="0" />
      <position x="-192.4" y="-111.9" z="0" />
      <position x="-156.7" y="-140.8" z="0" />
      <position x="-110.8" y="-144.2" z="0" />
      <position x="-88.9" y="-145.7" z="0" />
      <position x="-46.1" y="-149.6" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="-141.1" y="-149.5" z="0" yaw="175.8" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="-201.8" y="-75.6" z="0" yaw="90" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="-72.5" y="-47.8" z="0" yaw="1" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_4" type="SignalizedJunctionRightTurn">
        <trigger_point x="8.2" y="29.8" z="0" yaw="90" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_5" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-77.8" y="50.9" z="0" yaw="-177.5" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_6" type="SignalizedJunctionRightTurn">
        <trigger_point x="-170.8" y="49.8" z="0" yaw="180" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-194.1" y="-98" z="0" yaw="-85.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="104" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="96" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="81" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="144.1" y="145.1" z="0" />
      <position x="192.2" y="134" z="0" />
      <position x="209.6" y="88.9" z="0" />
      <position x="210.9" y="69.9" z="0" />
      <position x="212.5" y="40" z="0" />
      <position x="215" y="-10" z="0" />
      <position x="216.2" y="-33.9" z="0" />
      <position x="217" y="-56.9" z="0" />
      <position x="216.3" y="-106.9" z="0" />
      <position x="188.8" y="-144.6" z="0" />
      <position x="139.3" y="-150.8" z="0" />
      <position x="131.3" y="-151.2" z="0" />
      <position x="109.4" y="-152.7" z="0" />
      <position x="59.6" y="-157.2" z="0" />
      <position x="21.8" y="-160.7" z="0" />
      <position x="-3.2" y="-160.6" z="0" />
      <position x="-53" y="-156" z="0" />
      <position x="-89.8" y="-152.7" z="0" />
      <position x="-101.8" y="-133.7" z="0" />
      <position x="-101.8" y="-83.7" z="0" />
      <position x="-101.8" y="-60.7" z="0" />
      <position x="-101.8" y="-37.7" z="0" />
      <position x="-115" y="8.6" z="0" />
      <position x="-106.8" y="40.2" z="0" />
      <position x="-105.9" y="71.2" z="0" />
      <position x="-103.3" y="121.1" z="0" />
      <position x="-102.5" y="135.1" z="0" />
      <position x="-88.1" y="151.8" z="0" />
      <position x="-43" y="168.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="209.9" y="84.9" z="0" yaw="-85.1" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="217.1" y="-59.9" z="0" yaw="-88.9" />
      </scenario>
      <scenario name="ParkedObstacle_3" type="ParkedObstacle">
        <trigger_point x="107.4" y="-152.9" z="0" yaw="-174.8" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-74.9" y="-154" z="0" yaw="174.8" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="-101.9" y="-34.7" z="0" yaw="92.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-103.3" y="120.1" z="0" yaw="87" />
      </scenario>
    </scenarios>
  </route>
  <route id="105" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="30" precipitation="30" precipitation_deposits="50" wetness="30" wind_intensity="10" sun_azimuth_angle="75" sun_altitude_angle="75" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-116" y="151.8" z="0" />
      <position x="-112" y="151.7" z="0" />
      <position x="-99.1" y="134.4" z="0" />
      <position x="-101.7" y="84.5" z="0" />
      <position x="-102.4" y="69.5" z="0" />
      <position x="-91.9" y="60.8" z="0" />
      <position x="-75.9" y="61.5" z="0" />
      <position x="-56.1" y="58.9" z="0" />
      <position x="-6.1" y="61" z="0" />
      <position x="-1.2" y="61.3" z="0" />
      <position x="22.8" y="60.5" z="0" />
      <position x="72.6" y="55.8" z="0" />
      <position x="103.4" y="52.8" z="0" />
      <position x="117.9" y="34.2" z="0" />
      <position x="121.3" y="-15.7" z="0" />
      <position x="123" y="-38.6" z="0" />
      <position x="133.8" y="-47.6" z="0" />
      <position x="183.7" y="-44.9" z="0" />
      <position x="200.7" y="-44" z="0" />
      <position x="209.1" y="-32.8" z="0" />
      <position x="206.6" y="17.1" z="0" />
      <position x="205.5" y="40.1" z="0" />
      <position x="194.7" y="48.9" z="0" />
      <position x="174.8" y="47.9" z="0" />
      <position x="155" y="50.3" z="0" />
      <position x="127" y="48.9" z="0" />
      <position x="113.2" y="65.6" z="0" />
      <position x="113.2" y="115.6" z="0" />
      <position x="113.3" y="130.6" z="0" />
      <position x="127.2" y="146.1" z="0" />
      <position x="176.9" y="140.8" z="0" />
      <position x="207.5" y="105.6" z="0" />
      <position x="210.9" y="69.8" z="0" />
      <position x="194.9" y="52.5" z="0" />
      <position x="176.9" y="51.5" z="0" />
      <position x="157.5" y="47" z="0" />
      <position x="126.6" y="45.4" z="0" />
      <position x="101.6" y="46" z="0" />
      <position x="62.8" y="49.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="-101.7" y="84.5" z="0" yaw="-93" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-16.1" y="60.6" z="0" yaw="2.5" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_3" type="SignalizedJunctionLeftTurn">
        <trigger_point x="88.5" y="54.3" z="0" yaw="-5.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="121.9" y="-23.6" z="0" yaw="-86" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="185.7" y="-44.8" z="0" yaw="3.1" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_6" type="SignalizedJunctionLeftTurn">
        <trigger_point x="142" y="49.7" z="0" yaw="-177" />
      </scenario>
      <scenario name="HighwayCutIn_7" type="HighwayCutIn">
        <trigger_point x="134.2" y="145.7" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_8" type="SignalizedJunctionLeftTurn">
        <trigger_point x="209.9" y="84.8" z="0" yaw="-85.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="106" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="45" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="325" sun_altitude_angle="5" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="208.3" y="-15.9" z="0" />
      <position x="205.8" y="34" z="0" />
      <position x="205.5" y="40" z="0" />
      <position x="203.9" y="70" z="0" />
      <position x="196" y="119" z="0" />
      <position x="152" y="137.5" z="0" />
      <position x="126" y="139.1" z="0" />
      <position x="116.8" y="128.9" z="0" />
      <position x="116.8" y="78.9" z="0" />
      <position x="116.8" y="64.9" z="0" />
      <position x="127.3" y="55.9" z="0" />
      <position x="154.2" y="57.3" z="0" />
      <position x="174" y="54.9" z="0" />
      <position x="195" y="56" z="0" />
      <position x="212.5" y="39.2" z="0" />
      <position x="215" y="-10.8" z="0" />
      <position x="216.2" y="-33.7" z="0" />
      <position x="199.2" y="-47.6" z="0" />
      <position x="149.2" y="-50.3" z="0" />
      <position x="133.3" y="-51.1" z="0" />
      <position x="119.4" y="-37.8" z="0" />
      <position x="115.9" y="12.1" z="0" />
      <position x="114.3" y="35.1" z="0" />
      <position x="113.2" y="66" z="0" />
      <position x="113.2" y="116" z="0" />
      <position x="113.3" y="130" z="0" />
      <position x="127.6" y="146.1" z="0" />
      <position x="177.3" y="140.7" z="0" />
      <position x="207.6" y="105.2" z="0" />
      <position x="210.9" y="69.4" z="0" />
      <position x="212.5" y="39.4" z="0" />
      <position x="215" y="-10.5" z="0" />
      <position x="215.7" y="-23.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="206.2" y="25" z="0" yaw="92.9" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="141" y="138.3" z="0" yaw="176.8" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_3" type="SignalizedJunctionLeftTurn">
        <trigger_point x="180" y="55.2" z="0" yaw="3" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="148.2" y="-50.3" z="0" yaw="-176.9" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="113.2" y="75" z="0" yaw="90" />
      </scenario>
      <scenario name="ParkedObstacle_6" type="ParkedObstacle">
        <trigger_point x="195.7" y="131.1" z="0" yaw="-43.5" />
      </scenario>
    </scenarios>
  </route>
  <route id="107" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="217" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="54.7" y="161.3" z="0" />
      <position x="20.7" y="169.7" z="0" />
      <position x="11.8" y="160" z="0" />
      <position x="11.8" y="110" z="0" />
      <position x="11.7" y="74" z="0" />
      <position x="-2" y="57.7" z="0" />
      <position x="-49.9" y="55.6" z="0" />
      <position x="-69.4" y="51.3" z="0" />
      <position x="-92.4" y="50.3" z="0" />
      <position x="-117.4" y="49.8" z="0" />
      <position x="-167.4" y="49.8" z="0" />
      <position x="-185.4" y="49.7" z="0" />
      <position x="-194.8" y="39.4" z="0" />
      <position x="-194.8" y="-10.6" z="0" />
      <position x="-194.8" y="-38.6" z="0" />
      <position x="-194.8" y="-61.6" z="0" />
      <position x="-192.5" y="-111.4" z="0" />
      <position x="-157.1" y="-140.7" z="0" />
      <position x="-111.3" y="-144.2" z="0" />
      <position x="-101.8" y="-134.2" z="0" />
      <position x="-101.8" y="-84.2" z="0" />
      <position x="-101.8" y="-61.2" z="0" />
      <position x="-112" y="-51.8" z="0" />
      <position x="-162" y="-51.8" z="0" />
      <position x="-185" y="-51.8" z="0" />
      <position x="-194.8" y="-61.7" z="0" />
      <position x="-192.4" y="-111.6" z="0" />
      <position x="-156.9" y="-140.8" z="0" />
      <position x="-111.1" y="-144.2" z="0" />
      <position x="-88.1" y="-145.8" z="0" />
      <position x="-46.3" y="-149.6" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="11.8" y="149" z="0" yaw="-90" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-77.4" y="51" z="0" yaw="-177.5" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="-194.8" y="28.4" z="0" yaw="-90" />
      </scenario>
      <scenario name="HardBreakRoute_4" type="HardBreakRoute">
        <trigger_point x="-194.2" y="-96.5" z="0" yaw="-85.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="-101.8" y="-76.2" z="0" yaw="90" />
      </scenario>
    </scenarios>
  </route>
  <route id="108" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="81" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="348" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-194.4" y="131.8" z="0" />
      <position x="-150.8" y="151.1" z="0" />
      <position x="-111.8" y="151.7" z="0" />
      <position x="-99.1" y="134.2" z="0" />
      <position x="-101.7" y="84.3" z="0" />
      <position x="-102.4" y="70.3" z="0" />
      <position x="-92.7" y="60.8" z="0" />
      <position x="-42.7" y="63" z="0" />
      <position x="-1.7" y="64.7" z="0" />
      <position x="23.2" y="64" z="0" />
      <position x="73" y="59.3" z="0" />
      <position x="103.8" y="56.3" z="0" />
      <position x="126.8" y="55.9" z="0" />
      <position x="151.8" y="57.2" z="0" />
      <position x="171.6" y="54.7" z="0" />
      <position x="195.5" y="56" z="0" />
      <position x="212.5" y="39.6" z="0" />
      <position x="215" y="-10.3" z="0" />
      <position x="216.2" y="-34.3" z="0" />
      <position x="199.6" y="-47.6" z="0" />
      <position x="149.7" y="-50.3" z="0" />
      <position x="132.7" y="-51.2" z="0" />
      <position x="109.7" y="-51.5" z="0" />
      <position x="59.7" y="-50.6" z="0" />
      <position x="35.7" y="-50.3" z="0" />
      <position x="24.1" y="-59.1" z="0" />
      <position x="19.8" y="-63.1" z="0" />
      <position x="11.8" y="-75.1" z="0" />
      <position x="11.8" y="-125.1" z="0" />
      <position x="11.7" y="-145.1" z="0" />
      <position x="-3" y="-160.6" z="0" />
      <position x="-52.8" y="-156" z="0" />
      <position x="-89.7" y="-152.7" z="0" />
      <position x="-112.6" y="-151.1" z="0" />
      <position x="-162.4" y="-146.9" z="0" />
      <position x="-186.3" y="-137.2" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-126.8" y="151.8" z="0" yaw="0" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_2" type="SignalizedJunctionRightTurn">
        <trigger_point x="-101.7" y="85.3" z="0" yaw="-93" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_3" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-16.7" y="64.1" z="0" yaw="2.5" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_4" type="SignalizedJunctionLeftTurn">
        <trigger_point x="180.6" y="55.2" z="0" yaw="3" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="184.6" y="-48.4" z="0" yaw="-176.9" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="50.7" y="-50.5" z="0" yaw="179" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_7" type="SignalizedJunctionLeftTurn">
        <trigger_point x="11.8" y="-130.1" z="0" yaw="-90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_8" type="DynamicObjectCrossing">
        <trigger_point x="-116.6" y="-150.9" z="0" yaw="177.2" />
      </scenario>
    </scenarios>
  </route>
  <route id="109" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="56" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="255" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-177.9" y="56.8" z="0" />
      <position x="-156.9" y="56.8" z="0" />
      <position x="-137.3" y="60.2" z="0" />
      <position x="-116.3" y="60.3" z="0" />
      <position x="-92.3" y="60.8" z="0" />
      <position x="-42.4" y="63" z="0" />
      <position x="-1.4" y="64.8" z="0" />
      <position x="8.2" y="75.1" z="0" />
      <position x="8.2" y="125.1" z="0" />
      <position x="8.3" y="160.1" z="0" />
      <position x="22.2" y="176.8" z="0" />
      <position x="66.8" y="159.1" z="0" />
      <position x="105" y="147.2" z="0" />
      <position x="116.8" y="129.2" z="0" />
      <position x="116.8" y="79.2" z="0" />
      <position x="116.8" y="65.2" z="0" />
      <position x="126.9" y="55.9" z="0" />
      <position x="176.9" y="58.5" z="0" />
      <position x="194.9" y="59.5" z="0" />
      <position x="203.9" y="70.1" z="0" />
      <position x="195.9" y="119.1" z="0" />
      <position x="151.9" y="137.5" z="0" />
      <position x="125.9" y="139.1" z="0" />
      <position x="103" y="140.3" z="0" />
      <position x="58" y="158.1" z="0" />
      <position x="21.2" y="169.8" z="0" />
      <position x="-1.8" y="169.8" z="0" />
      <position x="-47.7" y="155.3" z="0" />
      <position x="-89.4" y="144.8" z="0" />
      <position x="-112.4" y="144.8" z="0" />
      <position x="-162.3" y="142.9" z="0" />
      <position x="-180.3" y="137.1" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-78.3" y="61.4" z="0" yaw="2.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="8.2" y="145.1" z="0" yaw="90" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="90" y="148.5" z="0" yaw="-7.8" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_4" type="SignalizedJunctionRightTurn">
        <trigger_point x="179.9" y="58.7" z="0" yaw="3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="92" y="141.2" z="0" yaw="174.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-113.4" y="144.8" z="0" yaw="180" />
      </scenario>
    </scenarios>
  </route>
  <route id="110" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="82" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="346" sun_altitude_angle="0" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-12.5" y="176.6" z="0" />
      <position x="-1.5" y="176.8" z="0" />
      <position x="21.5" y="176.8" z="0" />
      <position x="66.3" y="159.6" z="0" />
      <position x="104.3" y="147.3" z="0" />
      <position x="116.8" y="129" z="0" />
      <position x="116.8" y="79" z="0" />
      <position x="116.7" y="65" z="0" />
      <position x="102" y="49.5" z="0" />
      <position x="79.1" y="51.6" z="0" />
      <position x="59.2" y="50" z="0" />
      <position x="21.4" y="53.6" z="0" />
      <position x="-2.5" y="54.2" z="0" />
      <position x="-35.5" y="52.8" z="0" />
      <position x="-55.3" y="55.4" z="0" />
      <position x="-93.2" y="53.8" z="0" />
      <position x="-105.9" y="71.2" z="0" />
      <position x="-103.3" y="121.1" z="0" />
      <position x="-102.5" y="135.1" z="0" />
      <position x="-88.1" y="151.8" z="0" />
      <position x="-43" y="168.5" z="0" />
      <position x="-0.5" y="176.7" z="0" />
      <position x="11.8" y="159.4" z="0" />
      <position x="11.8" y="109.4" z="0" />
      <position x="11.8" y="74.4" z="0" />
      <position x="22.9" y="64" z="0" />
      <position x="68.7" y="59.7" z="0" />
      <position x="87.9" y="54.3" z="0" />
      <position x="102.9" y="52.9" z="0" />
      <position x="127.8" y="52.4" z="0" />
      <position x="177.8" y="55.1" z="0" />
      <position x="195.7" y="56" z="0" />
      <position x="212.5" y="39.4" z="0" />
      <position x="215" y="-10.5" z="0" />
      <position x="216.2" y="-33.5" z="0" />
      <position x="199.4" y="-47.6" z="0" />
      <position x="167.5" y="-49.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="35.5" y="176.2" z="0" yaw="-5.3" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_2" type="SignalizedJunctionLeftTurn">
        <trigger_point x="116.8" y="80" z="0" yaw="-90" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_3" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-78.3" y="54.4" z="0" yaw="-177.5" />
      </scenario>
      <scenario name="ParkedObstacle_4" type="ParkedObstacle">
        <trigger_point x="-80.1" y="151.9" z="0" yaw="2.6" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="11.8" y="145.4" z="0" yaw="-90" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_6" type="OppositeVehicleRunningRedLight">
        <trigger_point x="87.9" y="54.3" z="0" yaw="-6.2" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_7" type="SignalizedJunctionLeftTurn">
        <trigger_point x="180.8" y="55.2" z="0" yaw="3" />
      </scenario>
      <scenario name="VehicleTurningRoute_8" type="VehicleTurningRoute">
        <trigger_point x="215.4" y="-18.5" z="0" yaw="-87.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="111" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="24" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="168" sun_altitude_angle="15" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="191.2" y="-136.1" z="0" />
      <position x="210.3" y="-93.2" z="0" />
      <position x="210" y="-56.2" z="0" />
      <position x="209.1" y="-33.2" z="0" />
      <position x="206.7" y="16.8" z="0" />
      <position x="205.5" y="40.7" z="0" />
      <position x="203.8" y="70.7" z="0" />
      <position x="195.6" y="119.6" z="0" />
      <position x="151.3" y="137.5" z="0" />
      <position x="126.3" y="139.1" z="0" />
      <position x="103.4" y="140.3" z="0" />
      <position x="58.3" y="157.8" z="0" />
      <position x="20.6" y="169.8" z="0" />
      <position x="-2.4" y="169.8" z="0" />
      <position x="-48.2" y="154.9" z="0" />
      <position x="-89" y="144.8" z="0" />
      <position x="-113" y="144.8" z="0" />
      <position x="-162.9" y="142.8" z="0" />
      <position x="-193.5" y="109.6" z="0" />
      <position x="-194.8" y="69.7" z="0" />
      <position x="-194.8" y="39.7" z="0" />
      <position x="-194.8" y="-10.3" z="0" />
      <position x="-194.7" y="-39.3" z="0" />
      <position x="-184.9" y="-48.2" z="0" />
      <position x="-134.9" y="-48.2" z="0" />
      <position x="-110.9" y="-48.2" z="0" />
      <position x="-101.8" y="-37.7" z="0" />
      <position x="-115" y="8.6" z="0" />
      <position x="-114.7" y="9.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="208.8" y="-25.2" z="0" yaw="92.9" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="203.1" y="82.7" z="0" yaw="94.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="98.4" y="140.6" z="0" yaw="176.2" />
      </scenario>
      <scenario name="HardBreakRoute_4" type="HardBreakRoute">
        <trigger_point x="-40.7" y="161.5" z="0" yaw="-142.2" />
      </scenario>
      <scenario name="ParkedObstacle_5" type="ParkedObstacle">
        <trigger_point x="-129" y="144.8" z="0" yaw="180" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="-194.8" y="33.7" z="0" yaw="-90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-160.9" y="-48.2" z="0" yaw="0" />
      </scenario>
    </scenarios>
  </route>
  <route id="112" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="321" sun_altitude_angle="75" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-201.8" y="-12.3" z="0" />
      <position x="-201.8" y="37.7" z="0" />
      <position x="-201.8" y="40.7" z="0" />
      <position x="-201.8" y="70.7" z="0" />
      <position x="-198.7" y="120.4" z="0" />
      <position x="-162.9" y="149.9" z="0" />
      <position x="-113" y="151.8" z="0" />
      <position x="-112" y="151.8" z="0" />
      <position x="-88" y="151.8" z="0" />
      <position x="-42.9" y="168.6" z="0" />
      <position x="-1.4" y="176.8" z="0" />
      <position x="21.6" y="176.8" z="0" />
      <position x="66.3" y="159.5" z="0" />
      <position x="104.4" y="147.3" z="0" />
      <position x="127.3" y="146.1" z="0" />
      <position x="177" y="140.7" z="0" />
      <position x="207.5" y="105.5" z="0" />
      <position x="210.9" y="69.7" z="0" />
      <position x="212.5" y="39.7" z="0" />
      <position x="215" y="-10.2" z="0" />
      <position x="216.2" y="-34.2" z="0" />
      <position x="199.7" y="-47.6" z="0" />
      <position x="149.8" y="-50.3" z="0" />
      <position x="132.8" y="-51.1" z="0" />
      <position x="119.4" y="-37.3" z="0" />
      <position x="115.9" y="12.6" z="0" />
      <position x="114.3" y="35.5" z="0" />
      <position x="113.2" y="66.5" z="0" />
      <position x="113.2" y="116.5" z="0" />
      <position x="113.2" y="118.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HighwayCutIn_1" type="HighwayCutIn">
        <trigger_point x="-201.8" y="71.7" z="0" yaw="90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-75" y="152.2" z="0" yaw="4.7" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="137.3" y="145.5" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_4" type="OppositeVehicleRunningRedLight">
        <trigger_point x="209.9" y="84.7" z="0" yaw="-85.1" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="215.5" y="-19.2" z="0" yaw="-87.1" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="118.3" y="-22.4" z="0" yaw="94" />
      </scenario>
    </scenarios>
  </route>
  <route id="113" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="16" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="129" sun_altitude_angle="5" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-13.1" y="64.3" z="0" />
      <position x="-2.1" y="64.7" z="0" />
      <position x="8.2" y="75.4" z="0" />
      <position x="8.2" y="125.4" z="0" />
      <position x="8.2" y="160.4" z="0" />
      <position x="-2.1" y="169.8" z="0" />
      <position x="-48" y="155.1" z="0" />
      <position x="-89.7" y="144.7" z="0" />
      <position x="-99.1" y="134" z="0" />
      <position x="-101.7" y="84.1" z="0" />
      <position x="-102.4" y="70.1" z="0" />
      <position x="-103.3" y="39.1" z="0" />
      <position x="-108.2" y="-8.3" z="0" />
      <position x="-98.3" y="-38.8" z="0" />
      <position x="-98.2" y="-61.8" z="0" />
      <position x="-98.2" y="-111.8" z="0" />
      <position x="-98.2" y="-134.8" z="0" />
      <position x="-88" y="-145.8" z="0" />
      <position x="-38.2" y="-150.3" z="0" />
      <position x="-1.4" y="-153.7" z="0" />
      <position x="22.5" y="-153.6" z="0" />
      <position x="72.3" y="-149.1" z="0" />
      <position x="109.2" y="-145.7" z="0" />
      <position x="132.1" y="-144.1" z="0" />
      <position x="181.8" y="-139.4" z="0" />
      <position x="209.7" y="-103.1" z="0" />
      <position x="210" y="-56.1" z="0" />
      <position x="209.1" y="-33.1" z="0" />
      <position x="206.7" y="16.8" z="0" />
      <position x="205.5" y="39.8" z="0" />
      <position x="203.9" y="69.7" z="0" />
      <position x="196.1" y="118.8" z="0" />
      <position x="189.4" y="127.4" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="8.2" y="145.4" z="0" yaw="90" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-101.7" y="85.1" z="0" yaw="-93" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-98.2" y="-78.8" z="0" yaw="-90" />
      </scenario>
      <scenario name="ParkedObstacle_4" type="ParkedObstacle">
        <trigger_point x="-52.2" y="-149.1" z="0" yaw="-5.2" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="144.1" y="-143.5" z="0" yaw="2.9" />
      </scenario>
      <scenario name="ControlLoss_6" type="ControlLoss">
        <trigger_point x="208.6" y="-22.1" z="0" yaw="92.9" />
      </scenario>
    </scenarios>
  </route>
  <route id="114" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="338" sun_altitude_angle="5" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-104.2" y="102.7" z="0" />
      <position x="-102.5" y="135.7" z="0" />
      <position x="-113" y="144.8" z="0" />
      <position x="-162.9" y="142.8" z="0" />
      <position x="-193.5" y="109.6" z="0" />
      <position x="-194.8" y="69.7" z="0" />
      <position x="-194.8" y="39.7" z="0" />
      <position x="-194.8" y="-10.3" z="0" />
      <position x="-194.7" y="-39.3" z="0" />
      <position x="-185" y="-48.2" z="0" />
      <position x="-135" y="-48.2" z="0" />
      <position x="-111" y="-48.3" z="0" />
      <position x="-98.2" y="-61.6" z="0" />
      <position x="-98.2" y="-111.6" z="0" />
      <position x="-98.3" y="-135.6" z="0" />
      <position x="-112.1" y="-151.1" z="0" />
      <position x="-161.9" y="-147" z="0" />
      <position x="-198.2" y="-117.4" z="0" />
      <position x="-201.8" y="-67.7" z="0" />
      <position x="-201.8" y="-60.7" z="0" />
      <position x="-201.8" y="-37.7" z="0" />
      <position x="-201.8" y="12.3" z="0" />
      <position x="-201.8" y="40.3" z="0" />
      <position x="-201.8" y="70.3" z="0" />
      <position x="-198.7" y="120.1" z="0" />
      <position x="-163.3" y="149.9" z="0" />
      <position x="-113.4" y="151.8" z="0" />
      <position x="-111.4" y="151.8" z="0" />
      <position x="-88.4" y="151.8" z="0" />
      <position x="-47.1" y="165.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="-118" y="144.8" z="0" yaw="180" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-194.8" y="84.7" z="0" yaw="-90.3" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="-126" y="-48.2" z="0" yaw="0" />
      </scenario>
      <scenario name="HighwayCutIn_4" type="HighwayCutIn">
        <trigger_point x="-116.1" y="-150.9" z="0" yaw="177.2" />
      </scenario>
      <scenario name="HighwayCutIn_5" type="HighwayCutIn">
        <trigger_point x="-201.8" y="-26.7" z="0" yaw="90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-192" y="135.6" z="0" yaw="53.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="115" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="20" sun_altitude_angle="35" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="98.1" y="147.7" z="0" />
      <position x="104.1" y="147.3" z="0" />
      <position x="128" y="146" z="0" />
      <position x="177.6" y="140.6" z="0" />
      <position x="207.7" y="104.8" z="0" />
      <position x="210.9" y="70" z="0" />
      <position x="194.1" y="52.4" z="0" />
      <position x="174.1" y="51.3" z="0" />
      <position x="154.7" y="46.8" z="0" />
      <position x="126.7" y="45.4" z="0" />
      <position x="101.8" y="46" z="0" />
      <position x="52" y="50.7" z="0" />
      <position x="21.1" y="53.6" z="0" />
      <position x="11.8" y="43.7" z="0" />
      <position x="11.8" y="-6.3" z="0" />
      <position x="11.8" y="-22.3" z="0" />
      <position x="20.9" y="-33.7" z="0" />
      <position x="25" y="-38.1" z="0" />
      <position x="24" y="-59.3" z="0" />
      <position x="20.3" y="-62.7" z="0" />
      <position x="-1" y="-62.3" z="0" />
      <position x="-5.1" y="-57.9" z="0" />
      <position x="-17.2" y="-50.3" z="0" />
      <position x="-67.2" y="-51.2" z="0" />
      <position x="-89.2" y="-51.5" z="0" />
      <position x="-112.2" y="-51.8" z="0" />
      <position x="-162.2" y="-51.8" z="0" />
      <position x="-185.2" y="-51.7" z="0" />
      <position x="-201.8" y="-37.7" z="0" />
      <position x="-201.8" y="12.3" z="0" />
      <position x="-201.8" y="40.3" z="0" />
      <position x="-201.8" y="70.3" z="0" />
      <position x="-198.7" y="120.1" z="0" />
      <position x="-163.2" y="149.9" z="0" />
      <position x="-113.3" y="151.8" z="0" />
      <position x="-111.3" y="151.7" z="0" />
      <position x="-99.1" y="133.8" z="0" />
      <position x="-100.7" y="103.8" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="159" y="143.9" z="0" yaw="-7.3" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="141.7" y="46.2" z="0" yaw="-177" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_3" type="SignalizedJunctionRightTurn">
        <trigger_point x="36.1" y="52.2" z="0" yaw="174.6" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-20.2" y="-50.3" z="0" yaw="-179" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="-114.2" y="-51.8" z="0" yaw="180" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-201.8" y="-20.7" z="0" yaw="90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-201.5" y="94.3" z="0" yaw="88.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_8" type="VehicleTurningRoute">
        <trigger_point x="-126.3" y="151.8" z="0" yaw="0" />
      </scenario>
    </scenarios>
  </route>
  <route id="116" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="89" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="108" sun_altitude_angle="0" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-187.5" y="129.8" z="0" />
      <position x="-194.8" y="80.8" z="0" />
      <position x="-194.8" y="69.8" z="0" />
      <position x="-194.8" y="39.8" z="0" />
      <position x="-194.8" y="-10.2" z="0" />
      <position x="-194.7" y="-39.2" z="0" />
      <position x="-184.1" y="-48.2" z="0" />
      <position x="-134.1" y="-48.2" z="0" />
      <position x="-111.1" y="-48.2" z="0" />
      <position x="-88.1" y="-48" z="0" />
      <position x="-38.1" y="-47.1" z="0" />
      <position x="-16.2" y="-46.7" z="0" />
      <position x="-4.7" y="-37.7" z="0" />
      <position x="0.3" y="-32.9" z="0" />
      <position x="20.7" y="-33.5" z="0" />
      <position x="25.4" y="-38.6" z="0" />
      <position x="37.3" y="-46.7" z="0" />
      <position x="87.3" y="-47.6" z="0" />
      <position x="110.3" y="-48" z="0" />
      <position x="119.4" y="-37.8" z="0" />
      <position x="115.9" y="12.1" z="0" />
      <position x="114.3" y="35" z="0" />
      <position x="113.2" y="66" z="0" />
      <position x="113.2" y="116" z="0" />
      <position x="113.2" y="130" z="0" />
      <position x="103.6" y="140.3" z="0" />
      <position x="58.4" y="157.7" z="0" />
      <position x="20.8" y="169.7" z="0" />
      <position x="11.8" y="159.1" z="0" />
      <position x="11.8" y="109.1" z="0" />
      <position x="11.8" y="74.1" z="0" />
      <position x="23.2" y="64" z="0" />
      <position x="73" y="59.3" z="0" />
      <position x="103.8" y="56.4" z="0" />
      <position x="113.2" y="66.3" z="0" />
      <position x="113.2" y="96.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="-194.8" y="37.8" z="0" yaw="-90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-85.1" y="-48" z="0" yaw="1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="59.3" y="-47.1" z="0" yaw="-1" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_4" type="OppositeVehicleRunningRedLight">
        <trigger_point x="115.3" y="20" z="0" yaw="94" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="113.2" y="115" z="0" yaw="90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="11.8" y="151.1" z="0" yaw="-90" />
      </scenario>
      <scenario name="ControlLoss_7" type="ControlLoss">
        <trigger_point x="39.1" y="62.5" z="0" yaw="-5.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="117" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="68" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="140" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="11.8" y="103.8" z="0" />
      <position x="11.8" y="73.8" z="0" />
      <position x="23.5" y="64" z="0" />
      <position x="73.3" y="59.3" z="0" />
      <position x="103.1" y="56.4" z="0" />
      <position x="113.2" y="66.6" z="0" />
      <position x="113.2" y="116.6" z="0" />
      <position x="113.2" y="130.6" z="0" />
      <position x="103" y="140.3" z="0" />
      <position x="58" y="158.1" z="0" />
      <position x="21.3" y="169.8" z="0" />
      <position x="-1.7" y="169.8" z="0" />
      <position x="-47.7" y="155.3" z="0" />
      <position x="-89.4" y="144.8" z="0" />
      <position x="-112.4" y="144.8" z="0" />
      <position x="-162.3" y="142.9" z="0" />
      <position x="-193.4" y="110.2" z="0" />
      <position x="-194.7" y="69.3" z="0" />
      <position x="-184.1" y="60.2" z="0" />
      <position x="-134.1" y="60.2" z="0" />
      <position x="-116.1" y="60.3" z="0" />
      <position x="-105.9" y="71.3" z="0" />
      <position x="-103.3" y="121.2" z="0" />
      <position x="-102.5" y="135.2" z="0" />
      <position x="-112.5" y="144.8" z="0" />
      <position x="-162.4" y="142.9" z="0" />
      <position x="-193.4" y="110.1" z="0" />
      <position x="-194.8" y="69.2" z="0" />
      <position x="-194.8" y="39.2" z="0" />
      <position x="-194.8" y="-10.8" z="0" />
      <position x="-194.8" y="-12.8" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HighwayCutIn_1" type="HighwayCutIn">
        <trigger_point x="23.5" y="64" z="0" yaw="-5.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="113.2" y="115.6" z="0" yaw="90" />
      </scenario>
      <scenario name="ParkedObstacle_3" type="ParkedObstacle">
        <trigger_point x="-4.7" y="169.7" z="0" yaw="-179.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-130.4" y="144.8" z="0" yaw="180" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="-170.1" y="60.2" z="0" yaw="0" />
      </scenario>
    </scenarios>
  </route>
  <route id="118" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="81" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="10" sun_azimuth_angle="330" sun_altitude_angle="-80" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-57" y="157.4" z="0" />
      <position x="-12.4" y="176.6" z="0" />
      <position x="-1.4" y="176.7" z="0" />
      <position x="11.8" y="159.3" z="0" />
      <position x="11.8" y="109.3" z="0" />
      <position x="11.8" y="74.3" z="0" />
      <position x="11.8" y="44.3" z="0" />
      <position x="11.8" y="-5.7" z="0" />
      <position x="11.8" y="-21.7" z="0" />
      <position x="20.5" y="-33.4" z="0" />
      <position x="25.2" y="-38.4" z="0" />
      <position x="24.3" y="-58.8" z="0" />
      <position x="20" y="-62.9" z="0" />
      <position x="-0.5" y="-62.6" z="0" />
      <position x="-4.7" y="-58.4" z="0" />
      <position x="-4.3" y="-37.1" z="0" />
      <position x="0" y="-33" z="0" />
      <position x="20.4" y="-33.3" z="0" />
      <position x="25.2" y="-38.4" z="0" />
      <position x="37" y="-46.7" z="0" />
      <position x="87" y="-47.6" z="0" />
      <position x="110" y="-48" z="0" />
      <position x="134" y="-47.6" z="0" />
      <position x="183.9" y="-44.9" z="0" />
      <position x="199.9" y="-44.1" z="0" />
      <position x="209.2" y="-33.6" z="0" />
      <position x="206.7" y="16.3" z="0" />
      <position x="205.5" y="40.3" z="0" />
      <position x="194.5" y="48.9" z="0" />
      <position x="144.6" y="46.3" z="0" />
      <position x="126.6" y="45.4" z="0" />
      <position x="101.6" y="46" z="0" />
      <position x="51.9" y="50.7" z="0" />
      <position x="21" y="53.7" z="0" />
      <position x="-2" y="54.2" z="0" />
      <position x="-51.9" y="52.1" z="0" />
      <position x="-92.9" y="50.3" z="0" />
      <position x="-103.3" y="39.4" z="0" />
      <position x="-112.4" y="0.9" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="11.8" y="152.3" z="0" yaw="-90" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="11.8" y="-6.7" z="0" yaw="-90" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="41" y="-46.8" z="0" yaw="-1" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="184.9" y="-44.9" z="0" yaw="3.1" />
      </scenario>
      <scenario name="HighwayCutIn_5" type="HighwayCutIn">
        <trigger_point x="189.5" y="48.7" z="0" yaw="-177" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_6" type="OppositeVehicleRunningRedLight">
        <trigger_point x="35.9" y="52.3" z="0" yaw="174.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="119" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="117" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-153.8" y="53.2" z="0" />
      <position x="-185.8" y="53.3" z="0" />
      <position x="-201.8" y="70.6" z="0" />
      <position x="-198.7" y="120.4" z="0" />
      <position x="-163" y="149.9" z="0" />
      <position x="-113" y="151.8" z="0" />
      <position x="-111" y="151.8" z="0" />
      <position x="-88" y="151.8" z="0" />
      <position x="-42.9" y="168.6" z="0" />
      <position x="-1.4" y="176.8" z="0" />
      <position x="21.6" y="176.8" z="0" />
      <position x="66.3" y="159.6" z="0" />
      <position x="104.3" y="147.3" z="0" />
      <position x="127.3" y="146.1" z="0" />
      <position x="176.9" y="140.8" z="0" />
      <position x="207.5" y="105.5" z="0" />
      <position x="210.9" y="69.7" z="0" />
      <position x="212.5" y="39.8" z="0" />
      <position x="215" y="-10.2" z="0" />
      <position x="216.2" y="-34.1" z="0" />
      <position x="217" y="-57.1" z="0" />
      <position x="216.2" y="-107.1" z="0" />
      <position x="188.6" y="-144.7" z="0" />
      <position x="139.1" y="-150.8" z="0" />
      <position x="132.1" y="-151.1" z="0" />
      <position x="118.6" y="-134.4" z="0" />
      <position x="119.6" y="-84.4" z="0" />
      <position x="120" y="-61.4" z="0" />
      <position x="109.1" y="-51.5" z="0" />
      <position x="74.1" y="-50.9" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-201.8" y="76.6" z="0" yaw="90" />
      </scenario>
      <scenario name="HighwayCutIn_2" type="HighwayCutIn">
        <trigger_point x="-77" y="152" z="0" yaw="3.4" />
      </scenario>
      <scenario name="ParkedObstacle_3" type="ParkedObstacle">
        <trigger_point x="33.6" y="176.4" z="0" yaw="-4.4" />
      </scenario>
      <scenario name="HardBreakRoute_4" type="HardBreakRoute">
        <trigger_point x="156.2" y="144.2" z="0" yaw="-4.6" />
      </scenario>
      <scenario name="HighwayCutIn_5" type="HighwayCutIn">
        <trigger_point x="212.9" y="31.8" z="0" yaw="-87.1" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="217" y="-59.1" z="0" yaw="-88.9" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="147.1" y="-150.4" z="0" yaw="-177.1" />
      </scenario>
      <scenario name="VehicleTurningRoute_8" type="VehicleTurningRoute">
        <trigger_point x="119.7" y="-76.4" z="0" yaw="88.9" />
      </scenario>
    </scenarios>
  </route>
</routes>
